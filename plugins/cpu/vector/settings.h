/* A tier's file has three parts: its table, which is a macro for each setting below; its
 * primitives, and the headers that have more of them, in any order; and the kernels that it wants.
 * Those come last because GCC inlines a format's reader only if all that it calls has been defined.
 *
 *   TIER                 what its kernels' symbols end in, as in gemv_q4_K_avx2
 *   LANES                32-bit lanes in a vector
 *   INTEGER_COLUMNS      columns in a tile of two vectors of rows, as the registers allow
 *   FLOAT_COLUMNS        the same for f32
 *   GEMV_STREAMS         runs of strips that a GEMV reads in turn, to keep more requests in flight
 *   DOT_IN_HALVES        1 if dot_add keeps two 16-bit sums in a lane, 0 if one of 32 bits
 *   WIDE_OFFSET          what dot_add_wide's codes exceed signed bytes by: 128 if they are unsigned
 *   PANELS               the header that has its GEMM for quantized weights: see panels.h
 *
 * The rest may be left out. With HAS_X it defines the primitive x, in place of the default.
 *
 *   HAS_DOT_ADD_AT, HAS_MULTIPLY_ADD_AT, HAS_FROM_F16_BITS, HAS_TO_FLOAT, HAS_GATHER_BOTH,
 *   HAS_SUM_EACH, HAS_DOT_ADD_GROUP, HAS_FIND_PANEL_DOTS
 *   HAS_BYTE_SHIFTS      bytes shift in one instruction
 *   HAS_SIGNS_APART      it defines dot_halves and magnitudes_of, for signs_apart.h
 *   HAS_MATRICES         it defines matrix_add, for Arm's panels
 *   SUM_UNIT             it defines add_scaled_dot, whose sums are this many times the true ones
 *   COLUMN_EXTRA_WORDS   the room that its panels need in each span of a column
 *   MULTIPLY_ADD         multiply_add for vectors of any length, for short_panels.h
 *   PREFETCHES_NEAR      true if its GEMV is faster fetching into the first-level cache. On Zen 4
 *                        that has halved a K format's speed
 *   LOADS_AHEAD          true if it has no prefetch, so that its GEMV must load a byte of each line
 *   KEEPS_GEMV           true if it has the strips and columns of the tier before it, and only a
 *                        better GEMM
 *   NO_UNROLLING         loops stay loops */
#ifndef CPU_VECTOR_SETTINGS_H
#define CPU_VECTOR_SETTINGS_H

_Static_assert(LANES == 4 || LANES == 8 || LANES == 16 || LANES == 32, "LANES is 4, 8, 16 or 32");
_Static_assert(INTEGER_COLUMNS >= 2 && INTEGER_COLUMNS <= 8, "INTEGER_COLUMNS is from 2 to 8");
_Static_assert(FLOAT_COLUMNS >= 1 && FLOAT_COLUMNS <= 8, "FLOAT_COLUMNS is from 1 to 8");
_Static_assert(GEMV_STREAMS >= 1, "GEMV_STREAMS is at least 1");
_Static_assert(WIDE_OFFSET == 0 || (WIDE_OFFSET == 128 && !DOT_IN_HALVES),
               "WIDE_OFFSET is 0, or 128 with sums of 32 bits");
#if defined HAS_SIGNS_APART && !DOT_IN_HALVES
#error "HAS_SIGNS_APART needs DOT_IN_HALVES"
#endif
#ifndef TIER
#error "TIER is missing from the tier's table"
#endif

#ifndef PREFETCHES_NEAR
#define PREFETCHES_NEAR false
#endif
#ifndef LOADS_AHEAD
#define LOADS_AHEAD false
#endif
#ifndef KEEPS_GEMV
#define KEEPS_GEMV false
#endif

/* The symbol of one of this tier's kernels. */
#define IN_TIER(name) WITH_SUFFIX(name, TIER)
#define WITH_SUFFIX(name, suffix) JOINED(name, suffix)
#define JOINED(name, suffix) name##_##suffix

#endif
