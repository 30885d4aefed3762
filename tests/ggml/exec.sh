#!/bin/sh
# tenon exec around programs that have no ggml: arguments, statuses, signals and the report's file.
# tests/oracle runs it on those that have one.
# shellcheck disable=SC2016 # the quoted scripts expand their own variables
set -eux
tenon=$(cd "${top_builddir:?}" && pwd)/tenon
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# In a sanitized build, the preloaded library brings the runtime to programs that have none.
export ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0

# ends_with STATUS ARGUMENT...
ends_with() {
    wanted=$1 status=0
    shift
    env --default-signal "$tenon" exec "$@" >out 2>err || status=$?
    [ "$status" -eq "$wanted" ]
}

ends_with 0 printf '%s|' --report -h -- 'a b' ''
[ "$(cat out)" = '--report|-h|--|a b||' ]
grep -q 'printf did not use Tenon: it never asked a shared ggml' err
echo typed | ends_with 0 -- cat
[ "$(cat out)" = typed ]
ends_with 42 sh -c 'exit 42'
ends_with 2
ends_with 2 --report

ends_with 7 --report report.json sh -c 'exit 7'
[ "$(tr -d ' \n' <report.json)" = '{"declined":[],"ran":{}}' ]
ends_with 1 --report absent/report.json touch ran
[ ! -e ran ]
echo kept >report.json
ends_with 1 --report report.json touch ran
grep -q 'is not a report' err
echo '{"declined": "kept"}' >report.json
ends_with 127 --report report.json ./absent
grep -q 'cannot run ./absent: No such file' err
ends_with 126 --report report.json ./report.json
grep -q kept report.json
[ "$(echo *)" = 'err out report.json' ]

ends_with 143 --report report.json sh -c 'kill -TERM $$'
grep -q '"ran"' report.json

# The program's parent is tenon.
for signal in TERM HUP USR1; do
    ends_with 9 sh -c 'trap "exit 9" $1; kill -$1 $PPID; for i in 1 2 3 4 5 6 7 8 9; do sleep 1; done' - $signal
done

# A signal for the group arrives once. The program lingers, to count a second one.
setsid -w "$tenon" exec sh -c 'trap "echo got" TERM; sleep 0.5; kill -TERM 0; sleep 0.5' >out 2>err
[ "$(cat out)" = got ]

# The reader of its output sees the end of that while it still runs.
mkfifo answer
"$tenon" exec sh -c 'exec >&-; timeout 20 cat answer >out' 2>err | { cat; timeout 20 sh -c 'echo seen >answer'; }
[ "$(cat out)" = seen ]
