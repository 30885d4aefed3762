/* The forms in which products read their columns, each padded with zeros to whole groups of 32:
 *
 *     AS_F32     the values
 *     AS_BYTES   8-bit codes; then for each group, its scale and the i16 sums of its two halves
 *     AS_F16     the values over a power of two; then for each group, the f32 sums of its two
 *                halves; then that power */
const uint AS_F32 = 0, AS_BYTES = 1, AS_F16 = 2;

pairs_at group_notes(uint64_t column, uint form, uint groups) {
    return pairs_at(advance(column, groups * (form == AS_F16 ? 64 : 32)));
}
