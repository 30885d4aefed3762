#!/bin/sh
# scripts/demo, with stand-ins for the network, the package manager and the build.
set -eu
: "${top_builddir:?run this through make check}" "${top_srcdir:?}"
PATH=$top_builddir:$PATH
LC_ALL=C
export PATH LC_ALL
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    printf 'FAIL: %s\n  after: %s\n' "$*" "$last"
    tail -n 20 out err
    exit 1
}

# exits STATUS COMMAND...: runs it, with its stdout in the file out and its stderr in err.
exits() {
    wanted=$1
    shift
    last=$*
    got=0
    "$@" >out 2>err || got=$?
    [ "$got" -eq "$wanted" ] || fail "exit status $got, not $wanted"
}

# has FILE PATTERN and lacks FILE PATTERN take extended regular expressions.
has() {
    grep -aqE -- "$2" "$1" || fail "$1 lacks '$2'"
}

lacks() {
    ! grep -aqE -- "$2" "$1" || fail "$1 has '$2'"
}

# stand_in FILE COMMANDS
stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

demo=$top_srcdir/scripts/demo
mkdir bin build hub
PATH=$scratch/bin:$PATH
export TENON_BUILD="$scratch/build" XDG_CACHE_HOME="$scratch/my cache" HF_ENDPOINT="$scratch/hub"
cache=$XDG_CACHE_HOME/tenon

for program in autoconf automake libtoolize; do
    stand_in "bin/$program" :
done
stand_in bin/apt-get "echo \"\$*\" >>'$scratch/installed'"
# shellcheck disable=SC2016 # the stand-in expands them
stand_in bin/curl 'while [ "$1" != --output ]; do shift; done; cp "$3" "$2"'
echo 'all:' >build/Makefile
stand_in build/config.status :
stand_in build/tenon "exec '$top_builddir/tenon' \"\$@\""
stand_in build/make-model "shift; exec '$top_builddir/make-model' tiny \"\$@\""

# publish REPOSITORY: a gpt2 model of one layer whose weights are all 0.
publish() {
    folder=hub/$1/resolve/main
    mkdir -p "$folder"
    echo '{"model_type": "gpt2", "n_embd": 32, "n_inner": 32, "n_head": 1, "n_layer": 1,
           "n_positions": 128, "vocab_size": 27}' >"$folder/config.json"
    echo '{}' | tee "$folder/generation_config.json" >"$folder/tokenizer_config.json"
    vocabulary='"T": 25, "\u0120": 26' id=0
    for letter in a b c d e f g h i j k l m n o p q r s t u v w x y; do
        vocabulary="$vocabulary, \"$letter\": $id" id=$((id + 1))
    done
    printf '{"model": {"type": "BPE", "vocab": {%s}, "merges": []}, "added_tokens": [],
             "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
             "decoder": {"type": "ByteLevel"}}' "$vocabulary" >"$folder/tokenizer.json"
    tensors='' end=0
    for tensor in wte.weight=27,32 wpe.weight=128,32 ln_f.weight=32 ln_f.bias=32 \
        h.0.ln_1.weight=32 h.0.ln_1.bias=32 h.0.ln_2.weight=32 h.0.ln_2.bias=32 \
        h.0.attn.c_attn.weight=32,96 h.0.attn.c_attn.bias=96 h.0.attn.c_proj.weight=32,32 \
        h.0.attn.c_proj.bias=32 h.0.mlp.c_fc.weight=32,32 h.0.mlp.c_fc.bias=32 \
        h.0.mlp.c_proj.weight=32,32 h.0.mlp.c_proj.bias=32; do
        shape=${tensor#*=} start=$end
        end=$((end + 4 * $(echo "$shape" | tr , '*')))
        tensors="$tensors,\"${tensor%=*}\":"
        tensors="$tensors{\"dtype\":\"F32\",\"shape\":[$shape],\"data_offsets\":[$start,$end]}"
    done
    printf '\0\20\0\0\0\0\0\0%-4096s' "{${tensors#,}}" >"$folder/model.safetensors"
    head -c "$end" /dev/zero >>"$folder/model.safetensors"
}

# No network: it says so, shows placement and speed, and keeps nothing.
exits 0 "$demo"
has err 'no model could be had'
has out '^decode, 1 token: '
has out '^  tg32 .* tokens/s'
[ -z "$(ls -A -I verdicts "$cache")" ] || fail 'files are left in the cache'

# The first model's download breaks off, so the second serves.
publish openai-community/gpt2
publish HuggingFaceTB/SmolLM2-135M-Instruct
rm hub/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/model.safetensors
exits 0 "$demo"
has out 'role reference'
has out '^[a-yT ]{64}$'
[ "$(ls -A -I verdicts "$cache")" = gpt2-q8_0.gguf ] || fail "the cache holds $(ls -A -I verdicts "$cache")"

# A damaged file in the cache is replaced, and a sound one needs no network.
publish HuggingFaceTB/SmolLM2-135M-Instruct
head -c 100 "$cache/gpt2-q8_0.gguf" >"$cache/SmolLM2-135M-Instruct-q8_0.gguf"
exits 0 "$demo"
has err 'downloading HuggingFaceTB/SmolLM2'
rm -r hub
exits 0 "$demo"
lacks err 'downloading'
has out 'run -m .*SmolLM2-135M-Instruct-q8_0.gguf'

# The user's own model, and mistakes.
make-model --vocabulary tiny q8_0 'my model.gguf'
exits 0 "$demo" 'my model.gguf'
has out 'run -m "my model.gguf"'
exits 1 "$demo" absent.gguf
has err 'there is no file absent.gguf'
exits 2 "$demo" --nonsense
exits 1 env TENON_BACKEND=nonsense "$demo"
lacks err 'network'

# Missing packages: root installs them, and anyone else is told how to.
[ ! -e installed ] || fail 'it installed packages that are not missing'
stand_in bin/id 'echo 1000'
exits 1 env PKG_CONFIG=false "$demo"
has err 'sudo apt install pkgconf libpcre2-dev libjansson-dev libutf8proc-dev libcurl4-openssl-dev libssl-dev libedit-dev$'
[ ! -e installed ] || fail 'it ran apt-get without being root'
stand_in bin/id 'echo 0'
stand_in bin/pkg-config "[ -e '$scratch/installed' ]"
exits 0 env PKG_CONFIG=pkg-config "$demo" 'my model.gguf'
has err 'running as root, so installing'
has installed 'install .* pkgconf libpcre2-dev libjansson-dev libutf8proc-dev libcurl4-openssl-dev libssl-dev libedit-dev$'
