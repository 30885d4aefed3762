/* A tile of 64 by 64 sums, of which each of 128 threads has 4 rows of 8 columns. */
const uint SIDE = 64, OWN_ROWS = 4, OWN_COLUMNS = 8;

vec4 sums[OWN_COLUMNS];

/* Neighbouring threads have neighbouring rows. */
uint row_place(uint r) {
    return THREAD % 16 + 16 * r;
}

uint column_place(uint c) {
    return THREAD / 16 * OWN_COLUMNS + c;
}

void clear_sums() {
    [[unroll]] for (uint c = 0; c < OWN_COLUMNS; c++) {
        sums[c] = vec4(0);
    }
}

/* Indexing `sums` by a variable would take it out of the registers. */
float own_sum(uint r, uint c) {
    vec4 column = sums[0];
    [[unroll]] for (uint i = 1; i < OWN_COLUMNS; i++) {
        column = c == i ? sums[i] : column;
    }
    return column[r];
}
