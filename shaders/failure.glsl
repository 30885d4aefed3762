/* How a kernel reports bad data. The queue reads this record when it is waited for. */

layout(binding = 0, std140) uniform naming {
    layout(offset = 960) uvec4 node_name[4];
};

layout(binding = 2, std430) buffer failure {
    uvec4 failed_node[4];
    uint failed_status;
};

void fail(uint status) {
    if (atomicCompSwap(failed_status, 0, status) == 0) {
        failed_node = node_name;
    }
}

const uint SKIPPED = NONE - 1; /* an index of -1, where TENON_INDEX_SKIP allows it */

/* An i32 or i64 below `limit`, or SKIPPED, or else NONE after failing. */
uint load_index(operand indices, uvec4 at, uint limit, bool skips) {
    words_at words = words_at(address_of(indices, at));
    uint index = words.at[0], high = int(index) >> 31;
    if (indices.type == I64) {
        high = words.at[1];
    }
    if (skips && (index & high) == NONE) {
        return SKIPPED;
    }
    if (high != 0 || index >= limit) {
        fail(OUT_OF_RANGE);
        return NONE;
    }
    return index;
}
