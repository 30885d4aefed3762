#!/bin/bash
# disassembly.sh BUILD: holds the real code for each card to what the stand-in cannot see. It needs
# LLVM's tools, with the suffix in LLVM_SUFFIX.
set -euo pipefail
build=$1
status=0
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

complain() {
    echo "$*" && status=1
}

# One line for each kernel: its name, and which of the instructions of interest it has.
summarize() {
    for image in "$build"/plugins/cuda/kernels/*.hipfb; do
        "clang-offload-bundler${LLVM_SUFFIX:-}" --unbundle --type=o --input="$image" --output="$folder/code" \
            --targets="hipv4-amdgcn-amd-amdhsa--$1"
        "llvm-objdump${LLVM_SUFFIX:-}" -d --no-show-raw-insn "$folder/code"
    done | awk '
        />:$/ { gsub(/[<>:]/, "", $2); printf "%s%s", ending, $2; ending = "\n"; delete seen }
        $1 ~ /^(v_mfma|v_wmma|v_dot|scratch_|buffer_store|global_load_(dwordx4|b128))/ && !seen[$1]++ {
            printf " %s", $1
        }
        END { print "" }' | sort
}

# expect 'NAME PATTERN' 'INSTRUCTION PATTERN'
expect() {
    local kernels
    kernels=$(grep -E "^($1)\b" <<<"$summary") || complain "$target has no kernel like $1"
    ! grep -vE " ($2)" <<<"$kernels" || complain "on $target, those lack $2"
}

quantized='(q|iq|tq|mx|nv)\w*'
targets=$(sed -n 's/^HIP_TARGETS = //p' "$build/Makefile" | grep -o 'gfx\w*')
for target in $targets; do
    summary=$(summarize "$target")
    case $target in
    gfx906 | gfx103?) bytes=v_dot4 halves=v_dot2 ;;
    gfx9*) bytes=v_mfma_i32 halves=v_mfma_f32 ;;
    *) bytes=v_wmma_i32 halves=v_wmma_f32 ;;
    esac
    expect 'gemv_\w*' 'global_load_(dwordx4|b128)'
    expect "gemv_one|gemv_few_$quantized" v_dot4
    expect "square_gemm_$quantized" $bytes
    expect 'square_gemm_f\w*|square_attention_\w*' $halves
    [ $halves = v_dot2 ] || expect square_gemm_bf16 "$halves\w*bf16"
    # Without a matrix unit, the quantized GEMMs keep a few words on the stack, outside their products.
    excused='^$'
    [ $halves != v_dot2 ] || excused="^square_gemm_$quantized"
    ! grep -vE "$excused" <<<"$summary" | grep -E ' (scratch_|buffer_store)' || complain "on $target, those spill"
    echo "$target: $(wc -l <<<"$summary") kernels"
done
! readelf -d "$build/plugins/.libs/tenon-hip.so" | grep -E 'NEEDED.*(amd|hsa|stdc\+\+)' ||
    complain 'it must not link that'
exit $status
