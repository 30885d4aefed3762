#!/bin/bash
# disassembly.sh BUILD: holds the real images to what the stand-in cannot see. It needs cuobjdump
# and nvdisasm, targets among 70, 75, 80 and 90, and the list of kernels that conformance.sh leaves.
set -euo pipefail
build=$1
status=0

complain() {
    echo "$*" && status=1
}

# One line for each kernel: its name, and which of the instructions of interest it has. EARLY is a
# global load that comes before the wait for earlier kernels, load_setting aside.
# CHAINED is a wgmma that the next one
# follows without a wait; there is none if the compiler serialized them.
summarize() {
    for image in "$build"/plugins/cuda/kernels/*.fatbin; do
        case $1:${image##*/} in
        sm_70:*mma_* | sm_75:square_* | sm_[89]0:square_* | sm_[78]?:wgmma_*) ;;
        *) cuobjdump -sass -arch "$1" "$image" ;;
        esac
    done | awk '
        function note(word) { if (!seen[word]++) printf " %s", word }
        $1 == "Function" { printf "%s%s", ending, $3; ending = "\n"; delete seen }
        / LDG(STS)?\./ && !/STRONG\.SYS/ && !("ACQBULK" in seen) { note("EARLY") }
        / HGMMA\./ && !/gsb0/ { note("CHAINED") }
        match($0, / (IDP|IMMA|HMMA|HGMMA|LDSM|LDGSTS|STL|SHFL|ACQBULK|UBLKCP)[ .]| LDG\.E\.128/) {
            word = substr($0, RSTART + 1, RLENGTH - 1); sub(/[ .]$/, "", word)
            note(word)
        }
        END { print "" }' | sort
}

# expect 'NAME PATTERN' INSTRUCTION...
expect() {
    local kernels
    kernels=$(grep -E "^($1)\b" <<<"$summary") || complain "$target has no kernel like $1"
    for instruction in "${@:2}"; do
        ! grep -v " $instruction" <<<"$kernels" || complain "on $target, those lack $instruction"
    done
}

quantized='(q|iq|tq|mx|nv)\w*'
targets=$(sed -n 's/^CUDA_TARGETS = //p' "$build/Makefile" | grep -o 'sm_[0-9]*')
for target in $targets; do
    summary=$(summarize "$target")
    expect 'gemv_\w*' LDG.E.128
    expect "gemv_one|gemv_few_$quantized" IDP
    expect hadamard_in_registers SHFL
    if [ "$target" = sm_70 ]; then
        expect "square_gemm_$quantized" IDP
        expect 'square_gemm_f\w*|square_attention_\w*' HMMA
    else
        absent='^(square|wgmma)_'
        [ "$target" != sm_90 ] || absent=^square_
        cut -d ' ' -f 1 <<<"$summary" | sort | diff - <(grep -vE "$absent" "$build/tests/cuda/kernels.out") ||
            complain "$target has other kernels than those that ran on the stand-in"
        expect "gemm_$quantized" IMMA LDSM
        expect 'gemm_f16|gemm_f8_e4m3|attention_tensor_\w*' HMMA LDSM
        expect 'attention_few_\w*' HMMA LDG.E.128
    fi
    [[ $target == sm_7? ]] || expect "gemm_(f16|bf16|f8_e4m3|$quantized)|attention_tensor_\w*" LDGSTS '[HI]MMA'
    if [ "$target" = sm_90 ]; then
        expect '\w+' ACQBULK
        expect 'wgmma_(64|128|256|attention)_\w+' HGMMA CHAINED
        expect "wgmma_(64|128)_$quantized" UBLKCP
        ! grep ' EARLY' <<<"$summary" || complain 'those load before they wait'
    fi
    # The sine keeps an array on the stack, for huge angles.
    ! grep -vE '^(chain|elementwise|gemv_one|rope) ' <<<"$summary" | grep ' STL' || complain "on $target, those spill"
    echo "$target: $(wc -l <<<"$summary") kernels"
done

strip -o "$build/tenon-cuda.stripped" "$build/plugins/.libs/tenon-cuda.so"
bytes=$(wc -c <"$build/tenon-cuda.stripped")
echo "the stripped plugin has $bytes bytes"
[ "$bytes" -lt 30000000 ] || complain 'that is too many'
! readelf -d "$build/tenon-cuda.stripped" | grep -E 'NEEDED.*(cud|cublas|nv|stdc\+\+)' ||
    complain 'it must not link that'
exit $status
