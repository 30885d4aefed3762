/* Wide codes in lane panels, for a tier with dot_halves, whose codes must be unsigned. A panel has
 * their magnitudes, and masks of their signs. A mask turns x into -x - 1, which unlike a negation
 * needs no multiplier's port. Sums start from what the ones take away, which is in `mins`: for each
 * group, or with factors for the span. */
#ifndef CPU_VECTOR_SIGNS_APART_H
#define CPU_VECTOR_SIGNS_APART_H

INLINE void put_signs_apart(panel_span *to, int place, const vint *codes, const char *block, int g,
                            const strip_format *kind) {
    const int quads = kind->shape->group / 4;
    vint lost = splat_int(0);
    UNROLLED for (int q = 0; q < quads; q++) {
        vint magnitudes = magnitudes_of(codes[q]), signs = (vint)((vsigned_byte)codes[q] < 0);
        to->codes[place * quads + q] = magnitudes;
        to->signs[place * quads + q] = signs;
        lost = dot_add(lost, magnitudes, signs);
    }
    if (kind->shape->float_scales) {
        to->multipliers[place] = (vint)kind->read.scale(block, g);
        to->mins[place] = -dot_total(lost);
    } else {
        vint factor = to->multipliers[place] = dot_factor(kind->read.factor(block, g), 0);
        to->mins[0] = (place ? to->mins[0] : splat_int(0)) - dot_scaled(lost, factor);
    }
}

INLINE const panel_span *span_of(const integer_tile *t, int v) {
    return (const panel_span *)t->blocks[v];
}

INLINE void start_signs_apart(integer_tile *t, layout shape) {
    UNROLLED for (int i = 0; i < t->columns * TILE_VECTORS; i++) {
        if (shape.wide && !shape.float_scales) {
            t->scaled[i / TILE_VECTORS][i % TILE_VECTORS] = span_of(t, i % TILE_VECTORS)->mins[0];
        }
    }
}

INLINE void add_signs_apart(integer_tile *t, layout shape, int g) {
    const int quads = shape.group / 4;
    tile_dots dots;
    UNROLLED for (int q = 0; q < quads; q++) {
        const ptrdiff_t quad = (ptrdiff_t)g * quads + q;
        UNROLLED for (int i = 0; i < t->columns * TILE_VECTORS; i++) {
            const int c = i / TILE_VECTORS, v = i % TILE_VECTORS;
            const panel_span *own = span_of(t, v);
            vint halves = dot_halves(own->codes[quad],
                                     splat_word(&t->x[c].codes[4 * quad]) ^ own->signs[quad]);
            if (shape.float_scales) {
                dots[c][v] = in_order((q ? dots[c][v] : own->mins[g]) + dot_total(halves));
            } else {
                t->scaled[c][v] =
                    in_order(t->scaled[c][v] + dot_scaled(halves, own->multipliers[g]));
            }
        }
    }
    UNROLLED for (int i = 0; i < t->columns * TILE_VECTORS; i++) {
        const int c = i / TILE_VECTORS, v = i % TILE_VECTORS;
        if (shape.float_scales) {
            t->sums[c][v] =
                add_scaled_dot(t->sums[c][v], dots[c][v], (vfloat)span_of(t, v)->multipliers[g],
                               t->x[c].scales[g]);
        }
    }
}

#endif
