# Turns one command's --help into a part of a manual page.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

# Flags in bold, and the words in capitals that stand for values in italics.
function styled(text) {
    gsub(/-[-a-z]+/, "<&>", text)
    gsub(/[A-Z][A-Z\/]*(\.gguf)?/, "{&}", text)
    text = escaped(text)
    gsub(/</, "\\fB", text)
    gsub(/[{]/, "\\fI", text)
    gsub(/[>}]/, "\\fR", text)
    return text
}

NR == 1 {
    match($0, / \[OPTION/)
    print "\\fB" escaped(substr($0, 8, RSTART - 8)) "\\fR" styled(substr($0, RSTART))
    print ".PP"
    next
}

/^$/ { paragraph++; next }
!paragraph { print escaped($0); next }
paragraph > 1 { next } # closing remarks

/^        / { sub(/^ +/, ""); print escaped($0); next }

{
    sub(/^ +/, "")
    split($0, columns, /  +/)
    print ".TP\n" styled(columns[1])
    if (columns[2] != "") print escaped(columns[2])
}
