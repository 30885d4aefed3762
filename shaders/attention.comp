/* Flash attention in f32. In each step a thread scores one key against every row, and then adds the
 * step's values to four rows of four sums. */
#version 460
#include "common.glsl"
#include "attention.glsl"

const uint ROW_QUADS = ROWS / 4, VALUE_QUADS = 8 * VALUE_GROUPS;
/* A patch is four rows of four sums. If there are few, several threads take turns at each. */
const uint PATCHES = ROW_QUADS * VALUE_QUADS, OWN_PATCHES = (PATCHES + THREADS - 1) / THREADS;
const uint TURNS = PATCHES < THREADS ? THREADS / PATCHES : 1;
const uint STAGED_KEYS = IS_QUANTIZED(VALUE_FORMAT) ? THREADS / VALUE_GROUPS : THREADS;
const uint STAGED_GROUPS = IS_QUANTIZED(VALUE_FORMAT) ? THREADS : 1;

shared vec4 staged_queries[KEY_GROUPS * 8][ROWS];
shared float weights[ROWS][THREADS]; /* scores at first */
shared uint peaks[ROWS]; /* as ranks */
shared uvec2 visible[ROWS];
shared uint64_t mask_rows[ROWS];
shared float slopes[ROWS];
shared uint cache_rows[THREADS]; /* of a step's keys, if IS_PAGED */
shared uint staged_codes[STAGED_GROUPS][8];
shared vec4 staged_scales[STAGED_GROUPS];

mat4 sums[OWN_PATCHES];
vec4 totals[OWN_PATCHES], summed_peaks[OWN_PATCHES];

void stage_rows() {
    for (uint i = THREAD; i < ROWS * KEY_GROUPS * 32; i += THREADS) {
        uint place = i / (KEY_GROUPS * 32), d = i % (KEY_GROUPS * 32);
        uvec3 at = query_index(place);
        float value = 0;
        if (at.x < queries.shape.y && d < queries.shape.x) {
            value = scale * load(queries, uvec4(d, at));
        }
        staged_queries[d / 4][place][d % 4] = value;
    }
    if (THREAD < ROWS) {
        uvec3 at = query_index(THREAD);
        peaks[THREAD] = rank_of(LOWEST_FLOAT); /* finite, so that differences are never NaN */
        visible[THREAD] = at.x < queries.shape.y ? keys_seen_by(at.x) : uvec2(0);
        mask_rows[THREAD] = address_of(mask, uvec4(0, at % max(mask.shape.yzw, 1)));
        slopes[THREAD] = slope_of(at.y, queries.shape.z, max_bias);
    }
    barrier();
}

vec4 peaks_of(uint row_quad) {
    vec4 four;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        four[i] = from_rank(peaks[4 * row_quad + i]);
    }
    return four;
}

/* Leaves this key's weights in shared memory, relative to the rows' peaks so far. */
void weigh_key(uint key, uint end) {
    barrier(); /* the last step's peaks and weights have been read */
    uint cache_row = min(key, end - 1);
    if (IS_PAGED) {
        cache_row = table_entry(cache_row);
        cache_rows[THREAD] = cache_row;
    }
    row key_row = row_of(KEY_FORMAT, keys, uvec3(cache_row, key_head, key_batch));
    [[dont_unroll]] for (uint g = 0; g < KEY_GROUPS && is_in_cache(cache_row); g++) {
        vec4 k[8];
        load_group(KEY_FORMAT, keys, key_row, g, k);
        [[dont_unroll]] for (uint r = 0; r < ROWS; r++) {
            vec4 products = vec4(g == 0 ? 0 : weights[r][THREAD], 0, 0, 0);
            [[unroll]] for (uint quad = 0; quad < 8; quad++) {
                products += k[quad] * staged_queries[8 * g + quad][r];
            }
            weights[r][THREAD] = products.x + products.y + (products.z + products.w);
        }
    }
    [[dont_unroll]] for (uint r = 0; r < ROWS; r++) {
        float score = MINUS_INFINITY;
        if (key >= visible[r].x && key < min(visible[r].y, end) && is_in_cache(cache_row)) {
            score = weights[r][THREAD];
            if (softcap != 0) {
                score = softcap * hyperbolic_tangent(score / softcap);
            }
            if (is_present(mask)) {
                score = masked(score, slopes[r], load_float(mask.type, advance(mask_rows[r], key * mask.strides.x)));
            }
        }
        weights[r][THREAD] = score;
        uint peak = subgroupMax(rank_of(score));
        if (subgroupElect()) {
            atomicMax(peaks[r], peak);
        }
    }
    barrier();
    [[dont_unroll]] for (uint r = 0; r < ROWS; r++) {
        float score = weights[r][THREAD];
        weights[r][THREAD] = is_minus_infinity(score) ? 0 : exp(score - from_rank(peaks[r]));
    }
}

/* Of a key of the step that starts at `first_key`. */
uint cache_row_of(uint first_key, uint place) {
    return IS_PAGED ? cache_rows[place] : first_key + place;
}

row value_row(uint cache_row) {
    return row_of(VALUE_FORMAT, values, uvec3(cache_row, key_head, key_batch));
}

/* Each thread decodes one group of the next few values. */
void stage_values(uint cache_row) {
    group g = scaled(uvec4(0), uvec4(0), 0, vec2(0));
    if (is_in_cache(cache_row)) {
        g = decode_group(VALUE_FORMAT, value_row(cache_row), THREAD % VALUE_GROUPS);
    }
    barrier();
    [[unroll]] for (uint i = 0; i < 4; i++) {
        staged_codes[THREAD][i] = centred(g.low, g.zero)[i];
        staged_codes[THREAD][4 + i] = centred(g.high, g.zero)[i];
    }
    staged_scales[THREAD] = vec4(g.scale, g.offset);
}

vec4 value_quad(uint cache_row, uint place, uint quad) {
    if (IS_QUANTIZED(VALUE_FORMAT)) {
        uint g = place * VALUE_GROUPS + quad / 8;
        vec2 line = quad % 8 < 4 ? staged_scales[g].xz : staged_scales[g].yw;
        return line.x * signed_bytes(staged_codes[g][quad % 8]) + line.y;
    }
    if (!is_in_cache(cache_row)) {
        return vec4(0);
    }
    return load_four(VALUE_FORMAT, values, value_row(cache_row), quad);
}

/* Its quad of values, its quad of rows, and this thread's turn, which is TURNS or more if none. */
uvec3 own_patch(uint i) {
    uint number = i * THREADS + THREAD;
    return uvec3(number % VALUE_QUADS, number % PATCHES / VALUE_QUADS, number / PATCHES);
}

void add_values(uint first_key, uint count) {
    [[unroll]] for (uint i = 0; i < OWN_PATCHES; i++) {
        vec4 now = peaks_of(own_patch(i).y), fading = exp(summed_peaks[i] - now);
        summed_peaks[i] = now;
        totals[i] *= fading;
        sums[i] = mat4(sums[i][0] * fading, sums[i][1] * fading, sums[i][2] * fading, sums[i][3] * fading);
    }
    for (uint done = 0; done < count; done += STAGED_KEYS) {
        if (IS_QUANTIZED(VALUE_FORMAT)) {
            stage_values(cache_row_of(first_key, min(done + THREAD / VALUE_GROUPS, count - 1)));
        }
        barrier();
        [[unroll]] for (uint i = 0; i < OWN_PATCHES; i++) {
            uvec3 own = own_patch(i);
            for (uint place = own.z; own.z < TURNS && place < min(count - done, STAGED_KEYS); place += TURNS) {
                uint r = 4 * own.y, key = done + place;
                vec4 four = vec4(weights[r][key], weights[r + 1][key], weights[r + 2][key], weights[r + 3][key]);
                totals[i] += four;
                sums[i] += outerProduct(four, value_quad(cache_row_of(first_key, key), place, own.x));
            }
        }
    }
}

/* Gives the thread of the first turn the sum of all turns. */
vec4 over_turns(vec4 own) {
    barrier();
    [[unroll]] for (uint i = 0; i < 4; i++) {
        weights[i][THREAD] = own[i];
    }
    barrier();
    [[dont_unroll]] for (uint from = THREAD + PATCHES; from < TURNS * PATCHES; from += PATCHES) {
        own += vec4(weights[0][from], weights[1][from], weights[2][from], weights[3][from]);
    }
    return own;
}

void main() {
    find_tile();
    stage_rows();
    [[unroll]] for (uint i = 0; i < OWN_PATCHES; i++) {
        sums[i] = mat4(0);
        totals[i] = vec4(0);
        summed_peaks[i] = vec4(LOWEST_FLOAT);
    }

    uvec2 range = own_keys(THREADS);
    for (uint key = range.x, end = range.y; key < end; key += THREADS) {
        weigh_key(key + THREAD, end);
        add_values(key, min(end - key, THREADS));
    }

    if (TURNS > 1) {
        totals[0] = over_turns(totals[0]);
        [[unroll]] for (uint i = 0; i < 4; i++) {
            sums[0][i] = over_turns(sums[0][i]);
        }
    }
    [[dont_unroll]] for (uint i = 0; i < 4 * OWN_PATCHES; i++) {
        uvec3 own = own_patch(i / 4), at = query_index(4 * own.y + i % 4);
        vec4 four;
        float total, peak;
        [[unroll]] for (uint j = 0; j < 4 * OWN_PATCHES; j++) { /* constant indices keep registers */
            if (j == 0 || j == i) {
                four = transpose(sums[j / 4])[j % 4];
                total = totals[j / 4][j % 4];
                peak = summed_peaks[j / 4][j % 4];
            }
        }
        if (own.z == 0 && at.x < queries.shape.y) {
            store_row(at, 4 * own.x, four, total, peak);
        }
    }
}
