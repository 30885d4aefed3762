#!/bin/sh
# Whole models on cards with timed queues.
# shellcheck source=tests/accelerators/common.sh
. "${top_srcdir:?}/tests/accelerators/common.sh"
install_plugin card
for inner in "$top_builddir"/plugins/.libs/tenon-cpu-*.so; do break; done
cards() {
    export TENON_OPTIONS="card.inner=$inner,$1"
}
"$top_builddir/make-model" --vocabulary deep q8_0 deep.gguf
tokens=$(seq -s , 3 98)

# logits FILE ARGUMENT...
logits() {
    tenon logits -m deep.gguf --tokens "$tokens" -b 16 -o "$@"
}

# plan NAME ARGUMENT...: that part of the explanation.
plan() {
    name=$1
    shift
    tenon explain -m deep.gguf -b 16 "$@" | sed -n "/^$name/,/^\$/p" | tee out
}

cards card.cards=1
logits one.npy

# A card that takes only prompts has its own copy of the weights.
cards card.columns=2
speaks
plan prompt | grep 'matmul .* card:0'
plan decode | grep 'no transfers'

# Like cards share the layers, with events or without.
for events in 0 1; do
    cards card.cards=3,card.column=1000,card.events=$events
    plan prompt | grep 'nodes on card:0,.*nodes on card:1,.*nodes on card:2,'
    speaks
    TENON_BACKEND=card logits three.npy
    cmp one.npy three.npy
done
cards card.cards=2
plan prompt -c 16 >/dev/null
lacks 'nodes on card:1' out

# Weights that do not fit are streamed for a prompt, but not for a token.
for events in 0 1; do
    cards card.memory=1500K,card.link=100000,card.events=$events
    plan prompt -c 128 -b 128 | grep 'transfers from host to card:0'
    lacks 'matmul .*q8_0  *[1-9][0-9]  *cpu' out
    plan decode -c 128 | grep 'matmul .* cpu-'
    TENON_OPS=matmul=card logits streamed.npy
    cmp one.npy streamed.npy
done

# waited CARDS: in nanoseconds, for a long prompt.
waited() {
    cards "card.cards=$1,card.column=60000,card.clock=1"
    TENON_BACKEND=card tenon bench -m deep.gguf -p 512 -n 0 -b 16 -r 1 >out 2>err
    sed -n 's/^waited \([0-9]*\) ns$/\1/p' err | tail -n 1
}
alone=$(waited 1)
together=$(waited 2)
[ "$together" -gt 0 ]
[ $((alone * 10)) -ge $((together * 16)) ]

# Tuning finds the fastest value.
cards card.column=600000
TENON_BACKEND=card tenon bench -m deep.gguf -p 16 -n 0 -r 1 --tune >out
[ "$(grep -c 'card.column' out)" = 3 ]
tail -n 1 out | grep -x 'TENON_OPTIONS=card.column=100000'
