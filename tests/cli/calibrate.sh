#!/bin/sh
# imatrix, quantize's guides and sizes, and perplexity --against, on small random models.
set -eux
: "${top_builddir:?run this through make check}" "${top_srcdir:?}"
PATH=$top_builddir:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
head -c 1500 "$top_srcdir/LICENSE" >text

# refused STATUS PATTERN ARGUMENT...
refused() {
    wanted=$1 pattern=$2 got=0
    shift 2
    tenon "$@" 2>err || got=$?
    grep -- "$pattern" err
    [ $got -eq "$wanted" ] && [ ! -e no.gguf ] && [ ! -e no.gguf.partial ] || exit 1
}

# divergence MODEL BASE: the mean, in millionths.
divergence() {
    tenon perplexity -m "$1" --against "$2" -f text -c 128 --chunks 1 |
        awk '/^mean KL/ { printf "%d", $4 * 1e6 }'
}

type_of() {
    tenon inspect "$1" | awk -v name="$2" '$1 == name { print $2 }'
}

# Each has a kind of layer of its own: experts, recurrent state, or shared keys.
for architecture in gemma4 qwen35 granitemoe llama; do
    make-model --vocabulary -a $architecture tiny f16 base.gguf
    tenon quantize base.gguf plain.gguf q4_0
    tenon quantize base.gguf fitted.gguf q4_0 --calibrate text --tokens 128
    [ "$(divergence fitted.gguf base.gguf)" -lt $(($(divergence plain.gguf base.gguf) * 3 / 4)) ]
    [ ! -e fitted.gguf.partial ]
done
[ "$(divergence base.gguf base.gguf)" -eq 0 ]

tenon imatrix -m base.gguf -f text -o importance.gguf --tokens 128
tenon quantize base.gguf weighed.gguf q4_0 --imatrix importance.gguf
[ "$(divergence weighed.gguf base.gguf)" -lt "$(divergence plain.gguf base.gguf)" ]
refused 1 'not an importance matrix, so it is not replaced' imatrix -m base.gguf -f text -o plain.gguf
head -c 99999 plain.gguf >cut.gguf
refused 1 'so it is not replaced' imatrix -m base.gguf -f text -o cut.gguf
refused 1 'is not text' quantize base.gguf no.gguf q4_0 --calibrate importance.gguf
refused 1 'one or the other' quantize base.gguf no.gguf q4_0 --calibrate text --imatrix importance.gguf
refused 1 'is also the input' quantize base.gguf importance.gguf q4_0 --imatrix importance.gguf
refused 1 'not an importance matrix' quantize base.gguf no.gguf q4_0 --imatrix plain.gguf
refused 1 'not an importance matrix' quantize base.gguf no.gguf q4_0 --imatrix text
printf '\1\0\0\0\1\0\0\0a\1\0\0\0\1\0\0\0\0\0\200\77' >old
refused 1 'names none of' quantize base.gguf no.gguf q4_0 --imatrix old
printf '\1\0\0\0\23\0\0\0blk.0.attn_q.weight\1\0\0\0\1\0\0\0\0\0\200\77' >old
refused 1 'has 1 values for blk.0.attn_q.weight' quantize base.gguf no.gguf q4_0 --imatrix old
head -c 33 old >short
refused 1 'cut short' quantize base.gguf no.gguf q4_0 --imatrix short

tenon quantize base.gguf mixed.gguf q4_0 --tensor-type '1\.ffn_(up|down)=Q8_0' --tensor-type ffn=q5_1
[ "$(type_of mixed.gguf blk.1.ffn_up.weight) $(type_of mixed.gguf blk.0.ffn_up.weight)" = 'q8_0 q5_1' ]
[ "$(type_of mixed.gguf blk.0.ffn_norm.weight) $(type_of mixed.gguf blk.0.attn_q.weight)" = 'f32 q4_0' ]
refused 1 'matches no weight matrix' quantize base.gguf no.gguf q4_0 --tensor-type fnn=q8_0
refused 1 'not PATTERN=TYPE' quantize base.gguf no.gguf q4_0 --tensor-type ffn
refused 1 'not the type of one tensor' quantize base.gguf no.gguf q4_0 --tensor-type ffn=q4_K_M
refused 1 'not a regular expression' quantize base.gguf no.gguf q4_0 --tensor-type '(=q8_0'

size=$(wc -c <plain.gguf)
tenon quantize base.gguf sized.gguf --size "$size" --calibrate text --tokens 128 --tensor-type 0.attn_k=f16
[ "$(wc -c <sized.gguf)" -le "$size" ]
[ "$(wc -c <sized.gguf)" -gt $((size * 97 / 100)) ]
[ "$(type_of sized.gguf blk.0.attn_k.weight)" = f16 ]
[ "$(divergence sized.gguf base.gguf)" -lt "$(divergence plain.gguf base.gguf)" ]
refused 1 'the least is' quantize base.gguf no.gguf --bpw 1
refused 2 'a size such as' quantize base.gguf no.gguf --size 4,2G
refused 2 'only one of' quantize base.gguf no.gguf q4_0 --bpw 4
echo 'Too short.' >short
refused 1 'needs at least 32' quantize base.gguf no.gguf q4_0 --calibrate short

# A limit on a file's size stops the work midway, with its last record torn.
write() {
    tenon quantize base.gguf "$@" q4_0 --calibrate self --tokens 64 2>err
}
write whole.gguf -t 1
(trap '' XFSZ && set +x && ulimit -f $((size / 1024)) && ! write resumed.gguf)
[ ! -e resumed.gguf ]
cp resumed.gguf.partial kept
! write resumed.gguf --seed 1 || exit 1
grep 'holds work for another' err
cmp kept resumed.gguf.partial
write resumed.gguf
grep 'going on from resumed.gguf.partial' err
cmp whole.gguf resumed.gguf
write other.gguf --seed 1
! cmp -s whole.gguf other.gguf || exit 1
cp text other.gguf.partial
! write other.gguf || exit 1
cmp text other.gguf.partial
