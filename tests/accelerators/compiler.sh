#!/bin/sh
# The guide's accelerator, which takes only whole feed-forward blocks of 32 columns.
# shellcheck source=tests/accelerators/common.sh
. "${top_srcdir:?}/tests/accelerators/common.sh"
install_plugin npu
export TENON_BACKEND=npu,cpu TENON_LOG=info

tenon explain -m "$model" -b 32 >out 2>err
grep '^prompt, 32 tokens:.* 4 nodes on npu,.* more the first time' out
lacks compiling err

# A prompt is cut into batches of its size. The second process compiles nothing.
text='A tenon is the tongue that fits a mortise. A tenon is the tongue that fits a mortise.'
echo "$text $text" >text
perplexity() {
    tenon perplexity -m "$model" -f text -c 64 2>err | grep -o 'PPL = [0-9]*\.[0-9]'
}
alone=$(TENON_BACKEND=cpu perplexity)
[ "$(perplexity)" = "$alone" ]
[ "$(grep -c 'compiling a weight' err)" -ge 3 ]
[ "$(perplexity)" = "$alone" ]
lacks compiling err
tenon explain -m "$model" -b 32 >out
lacks 'the first time' out

# Generation stays on the CPU, with its weights.
sed -n '/^decode/,$p' out | grep 'no transfers'

tenon check --plugin plugins/tenon-npu.so --op swiglu | grep '^[1-9] passed, 0 failed'
