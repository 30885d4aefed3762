#!/bin/bash
# The bash completion, on the programs of this build.
set -u
# shellcheck source=clients/cli/completion.bash
. "${srcdir:?}/clients/cli/completion.bash"
status=0

compopt() {
    offers_files=
}

# offers 'REPLY...' WORD...: the last word is being completed. "(files)" stands for file names.
offers() {
    COMP_WORDS=("${@:2}")
    COMP_CWORD=$(($# - 2))
    offers_files='(files)'
    _tenon "./$2" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
    local got=${COMPREPLY[*]:-$offers_files}
    [[ $got == "$1" ]] || { echo "'${*:2}' offers '$got', not '$1'" && status=1; }
}

offers 'check convert' tenon c
offers '--help --version' tenon --
offers '--json --help --version' tenon devices -
offers '--ctk --ctv --ctx-size' tenon run --ct
offers '--threads --temp --temperature --top-k --top-p' tenon run --raw --t
offers '--seed --shard' tenon check --s
offers '--plugin' tenon-check --p
offers '(files)' tenon run -m ''
offers '(files)' tenon run --model = m
offers '(files)' tenon-check --plugin ''
offers '(files)' tenon inspect --json ''
offers '' tenon run -n -
offers '' tenon run --temp ''
offers '' tenon run -ctk ''
offers '' tenon-check --seed ''
exit $status
