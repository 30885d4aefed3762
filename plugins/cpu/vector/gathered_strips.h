/* The GEMV and the unpacker of a format whose codes are gathered from a codebook. They loop over a
 * block's parts of 32 values: unrolled, they overflow Zen 3's cache of decoded instructions and run
 * at half the speed. */
#ifndef CPU_VECTOR_GATHERED_STRIPS_H
#define CPU_VECTOR_GATHERED_STRIPS_H

#include "strips.h"

/* A run is eight values, and a part has four. */
typedef struct gathered_format {
    strip_format strips;    /* its reader has no codes */
    const uint32_t *fours;  /* the codebook, if an entry has four values */
    const uint64_t *eights; /* or else */
    /* Of the block's `four`th four entries, the indices of `number` and `number + 2`, as two u16.
     */
    vint (*indices)(const char *block, int four, int number);
    /* In each byte of a lane: a run's eight signs, for entries that are magnitudes below 64; or
     * else bits that its codes have besides. */
    vint (*signs)(const char *block, int part, int run);
    vint (*shift)(const char *block, int part, int run);
} gathered_format;

enum { BLOCK_PARTS = SPAN / 32, PART_RUNS = 4 };

/* Each of a gather's indices is then a load, which is cheaper than an extraction. */
typedef union block_indices {
    vint vectors[BLOCK_PARTS][4];
    uint16_t halves[BLOCK_PARTS][4][2 * LANES];
} block_indices;

INLINE void find_indices(block_indices *restrict to, const char *restrict block,
                         const gathered_format *kind) {
    const int fours = kind->fours ? 2 : 1;
    UNROLLED for (int part = 0; part < BLOCK_PARTS; part++) {
        UNROLLED for (int i = 0; i < 2 * fours; i++) {
            to->vectors[part][i] = kind->indices(block, part * fours + i / 2, i % 2);
        }
    }
}

/* Runs are asked for in order, since with entries of four an even one finds the next too. */
INLINE void find_run(vint part_quads[2 * PART_RUNS], const block_indices *all, const char *block,
                     int part, int run, const gathered_format *kind) {
    vint *quads = &part_quads[(ptrdiff_t)2 * run];
    if (kind->eights) {
        gather_pairs(quads, kind->eights, all->halves[part][run % 2], run / 2);
    }
    UNROLLED for (int i = 0; i < 2; i++) {
        if (kind->fours && run % 2 == 0) {
            gather_both(&quads[i], &quads[i + 2], kind->fours, &all->vectors[part][run + i]);
        }
        if (kind->shift) {
            quads[i] |= kind->shift(block, part, run);
        }
    }
}

/* Bytes, each negated if its sign is set: one of the four from bit 4 * `half`. */
INLINE vint signed_by(vint bytes, vint signs, int half) {
    return with_signs(bytes, plus_bytes(signs & (int32_t)(0x08040201u << 4 * half), 127));
}

/* Signs go to the column, which leaves the magnitudes unsigned. */
INLINE vint add_run(vint sum, const vint quads[2], const int8_t *codes, const char *block, int part,
                    int run, const gathered_format *kind) {
#ifdef HAS_DOT_ADD_GROUP
    if (!kind->signs) { /* the sum has a start, whose halves are paired for this */
        return dot_add_group(sum, quads, codes, 2, false);
    }
#endif
    UNROLLED for (int i = 0; i < 2; i++) {
        vint x = splat_aligned_word(codes + (ptrdiff_t)4 * i);
        sum = dot_add(sum, quads[i],
                      kind->signs ? signed_by(x, kind->signs(block, part, run), i) : x);
    }
    return sum;
}

/* Wide magnitudes fill a sum in halves after one run. */
INLINE vint add_part(vint scaled, const block_indices *all, const char *block, int part,
                     const column_span *x, const gathered_format *kind) {
    const layout shape = *kind->strips.shape;
    const int runs = shape.group / 8, summed = shape.wide && DOT_IN_HALVES ? 1 : runs;
    vint quads[2 * PART_RUNS];
    UNROLLED for (int first = 0; first < PART_RUNS; first += runs) {
        const int g = part * (PART_RUNS / runs) | first / runs;
        vint factor = kind->strips.read.factor(block, g);
        factor = shape.wide ? dot_factor(factor, 0) : factor;
        vint sum = splat_int(kind->signs ? 0 : x->starts[g]);
        UNROLLED for (int run = first; run < first + runs; run++) {
            find_run(quads, all, block, part, run, kind);
            sum = add_run(sum, &quads[(ptrdiff_t)2 * run], &x->codes[32 * part + 8 * run], block,
                          part, run, kind);
            if ((run + 1) % summed == 0) {
                scaled += dot_scaled(sum, factor);
                sum = splat_int(0);
            }
        }
    }
    return scaled;
}

INLINE void prefetch_part(const char *block, int part, const strip_format *kind, bool is_near) {
    const int share = (bytes_in(kind) + BLOCK_PARTS - 1) / BLOCK_PARTS;
    prefetch_after(block + bytes_in(kind) + (ptrdiff_t)part * share, 0, share, is_near);
}

/* Of one column. */
INLINE void multiply_gathered(const cpu_gemv *call, float *sums, const char *block,
                              const char *column, UNUSED int64_t count, const void *argument) {
    const gathered_format *kind = argument;
    const column_span *x = (const column_span *)column;
    block_indices *all = call->scratch;
    find_indices(all, block, kind);
    vint scaled = splat_int(0);
    _Pragma("GCC unroll 1") for (int part = 0; part < BLOCK_PARTS; part++) {
        prefetch_part(block, part, &kind->strips, PREFETCHES_NEAR);
        scaled = add_part(scaled, all, block, part, x, kind);
    }
    vfloat total = to_float(scaled) * kind->strips.read.scale(block, 0);
    store(sums, multiply_add(total, splat(x->scales[0]), load(sums)));
}

INLINE void unpack_part(panel_span *to, const block_indices *all, const char *block, int part,
                        const gathered_format *kind) {
    const int quads = kind->strips.shape->group / 4;
    vint codes[2 * PART_RUNS];
    UNROLLED for (int q = 0; q < 2 * PART_RUNS; q++) {
        if (q % 2 == 0) {
            find_run(codes, all, block, part, q / 2, kind);
        }
        if (kind->signs) {
            codes[q] = plus_bytes(signed_by(codes[q], kind->signs(block, part, q / 2), q % 2),
                                  kind->strips.offset);
        }
    }
    UNROLLED for (int first = 0; first < 2 * PART_RUNS; first += quads) {
        const int g = part * (2 * PART_RUNS / quads) + first / quads;
        put_group(to, g, &codes[first], block, g, &kind->strips);
    }
}

INLINE void unpack_gathered(char *panel, const char *block, int64_t depth,
                            const gathered_format *kind) {
    for (; depth > 0; depth -= SPAN, block += bytes_in(&kind->strips),
                      panel += panel_span_bytes(kind->strips.shape)) {
        block_indices all;
        find_indices(&all, block, kind);
        _Pragma("GCC unroll 1") for (int part = 0; part < BLOCK_PARTS; part++) {
            prefetch_part(block, part, &kind->strips, false);
            unpack_part((panel_span *)panel, &all, block, part, kind);
        }
        put_span((panel_span *)panel, block, &kind->strips);
    }
}

/* Defines gemv_NAME and unpack_NAME for the gathered_format NAME. */
#define GATHERED_KERNELS(name)                                                                     \
    static void IN_TIER(gemv_##name)(const cpu_gemv *call) {                                       \
        gemv_by_spans(call, (name).strips.type, SPAN, multiply_gathered, &(name));                 \
    }                                                                                              \
    static void IN_TIER(unpack_##name)(void *panel, const char *strip, int64_t depth) {            \
        unpack_gathered(panel, strip, depth, &(name));                                             \
    }

#endif
