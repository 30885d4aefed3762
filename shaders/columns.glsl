/* The forms in which products read their columns, each padded with zeros to whole groups of 32:
 *
 *     AS_F32     the values
 *     AS_BYTES   two terms and a word. A term is 8-bit codes; then for each group, its scale and the
 *                i16 sums of its two halves; padded to 16 bytes. The second has what the first lost
 *                beside outliers, and scales of 0 elsewhere. The word has bit g % 32 set if the
 *                second term has anything in group g
 *     AS_F16     the values over a power of two; then for each group, the f32 sums of its two
 *                halves; then that power */
const uint AS_F32 = 0, AS_BYTES = 1, AS_F16 = 2;

pairs_at group_notes(uint64_t column, uint form, uint groups) {
    return pairs_at(advance(column, groups * (form == AS_F16 ? 64 : 32)));
}

uint64_t column_term(uint64_t column, uint groups, uint term) {
    return advance(column, term * ((40 * groups + 15) & ~15));
}

words_at column_outliers(uint64_t column, uint groups) {
    return words_at(column_term(column, groups, 2));
}
