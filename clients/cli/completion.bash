# shellcheck shell=bash
# Completion for tenon and tenon-check. Commands and flags come from the program's own --help.

_tenon() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 words='' help=''
    COMPREPLY=()
    if [[ $program == *tenon-check ]]; then
        help=$("$program" --help 2>/dev/null)
    elif ((COMP_CWORD == 1)); then
        words="$("$program" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }') --help --version"
    else
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    fi
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

    local takes_value=$'\n'" {2,6}(-[-a-z]+(=[A-Z]+)?, )*-?$previous(, -[-a-z]+)?[= ]([A-Z]+)"
    if [[ $previous == -* && $help =~ $takes_value ]]; then
        [[ ${BASH_REMATCH[4]} == FILE ]] || compopt +o default 2>/dev/null
    elif [[ $word == -* && $help ]]; then
        words=$(grep -E '^ {2,6}-' <<<"$help" | sed -E 's/([^ ])  .*/\1/' | grep -oE -e '--[-a-z]+')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# With no reply, bash offers file names.
complete -o default -F _tenon tenon tenon-check
