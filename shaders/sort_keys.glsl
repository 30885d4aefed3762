/* Argsort orders entries of a key and an index, so that equal values keep their order. */
uvec2 entry_of(float value, uint index, bool descends) {
    uint rank = magnitude_bits(value) == 0 ? SIGN_BIT : rank_of(value);
    return uvec2(descends && rank != NONE ? ~rank : rank, index);
}

bool precedes(uvec2 a, uvec2 b) {
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}
