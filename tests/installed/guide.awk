# Turns docs/plugins.md into the shell commands that a reader would type. A C block is saved under
# the name last given as "Save this as `NAME`", a diff patches example.c, and each line of a text
# block must be in the output of the commands before it.
match($0, /Save this as `[^`]*`/) { file = substr($0, RSTART + 14, RLENGTH - 15) }

/^```c$/ { print "cat >" file " <<'END'"; closing = "END"; next }
/^```diff$/ { print "patch -s -F0 example.c <<'END'"; closing = "END"; next }
/^```sh$/ { print "{"; closing = "} >output 2>&1"; next }
/^```text$/ { print "while IFS= read -r line; do printed \"$line\"; done <<'END'"; closing = "END"; next }
/^```$/ { if (closing) print closing; closing = ""; next }
closing
