# Writes the GLSL constants that stand in C: the ABI's numbers, less TENON_, TENON_OP_ or TENON_TYPE_,
# those of gpu/steps.h, each block's size, and where each of its fields starts in its head, body or tail.
# Its inputs are those headers, then formats/blocks.h, then formats/block_parts.inc.
BEGIN {
    size["uint8_t"] = size["int8_t"] = 1
    size["uint16_t"] = size["int16_t"] = 2
    size["float"] = 4
}

FILENAME !~ /formats\/block[a-z_]+\.[a-z]+$/ {
    while (match($0, /[A-Z][A-Z0-9_]+ = [0-9]+/)) {
        constant = substr($0, RSTART, RLENGTH)
        $0 = substr($0, RSTART + RLENGTH)
        sub(/^TENON_(OP_|TYPE_)?/, "", constant)
        print "const uint " constant ";"
    }
    next
}

/^struct .* \{$/ {
    block = $2
    next
}

/^\};$/ {
    block = ""
}

block {
    sub(/;.*/, "")
    sub(/struct /, "")
    if (NF != 2 || !($1 in size)) {
        print FILENAME ": line " FNR " is not a member of a known type" | "cat >&2"
        exit 1
    }
    bytes = size[$1]
    count = split($2, words, /[][]+/)
    for (i = 2; i < count; i++) {
        bytes *= words[i]
    }
    fields[block] = fields[block] " " words[1]
    start[block, words[1]] = size[block] + 0
    size[block] += bytes
}

/^PARTS/ {
    split($0, words, /[(), ]+/)
    type = words[2]
    head = start["block_" type, words[4]]
    tail = head + 16 * words[5]
    print "const uint " type "_bytes = " size["block_" type] ";"
    count = split(fields["block_" type], names, " ")
    for (i = 1; i <= count; i++) {
        at = start["block_" type, names[i]]
        print "const uint " type "_" names[i] " = " (at < head ? at : at < tail ? at - head : at - tail) ";"
    }
}
