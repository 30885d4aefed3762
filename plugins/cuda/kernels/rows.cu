/* The ops that work on whole rows. Unless a kernel says otherwise, a block has a row. */
#include "reduce.cuh"
#include "rope.cuh"
#include "scores.cuh"

constexpr int MOST_THREADS = 1024;

/* Calls `visit(first, values)` for each four values of the row that are this thread's. */
template <class Visit> DEVICE void for_fours(const kernel_operand &x, Index at, Visit visit) {
    const char *row = row_address(x, at);
    for (u32 first = 4 * threadIdx.x; first < x.shape[0]; first += 4 * blockDim.x) {
        float values[4];
        load_run<4>(x, row, first, values);
        visit(first, values);
    }
}

/* Likewise `visit(value)`, for those that exist. */
template <class Visit> DEVICE void for_values(const kernel_operand &x, Index at, Visit visit) {
    for_fours(x, at, [&](u32 first, const float *values) {
        UNROLLED for (u32 i = 0; i < 4; i++) {
            if (first + i < x.shape[0]) {
                visit(values[i]);
            }
        }
    });
}

KERNEL(reduce_rows, norm_parameters, MOST_THREADS, 1) {
    Index at = row_index(p.x, blockIdx.x);
    float sum = 0;
    u32 peak = rank_of(-INFINITY);
    for_values(p.x, at, [&](float value) {
        sum += value;
        peak = max(peak, rank_of(value));
    });
    float result =
        p.op == TENON_OP_MAX_ROWS ? from_rank(over_block<Greatest>(peak)) : over_block<Sum>(sum);
    if (threadIdx.x == 0) {
        store_value(p.result, at, result);
    }
}

KERNEL(normalize, norm_parameters, MOST_THREADS, 1) {
    Index at = row_index(p.x, blockIdx.x);
    float length = (float)p.x.shape[0], mean = 0, squares = 0;
    if (p.op == TENON_OP_NORM) {
        for_values(p.x, at, [&](float value) { mean += value; });
        mean = over_block<Sum>(mean) / length;
    }
    for_values(p.x, at, [&](float value) { squares += (value - mean) * (value - mean); });
    squares = over_block<Sum>(squares);
    float root = sqrtf(p.op == TENON_OP_L2_NORM ? squares : squares / length + p.epsilon);
    float factor = 1 / (p.op == TENON_OP_L2_NORM && root < p.epsilon ? p.epsilon : root);
    const char *weights =
        is_present(p.weight) ? row_address(p.weight, repeated(p.weight, at)) : nullptr;
    char *to = row_address(p.result, at);
    for_fours(p.x, at, [&](u32 first, float *values) {
        float weight[4] = {1, 1, 1, 1};
        if (weights) {
            load_run<4>(p.weight, weights, first, weight);
        }
        UNROLLED for (int i = 0; i < 4; i++) {
            values[i] = (values[i] - mean) * factor * weight[i];
        }
        store_four(p.result, to, first, values);
    });
}

KERNEL(softmax, softmax_parameters, MOST_THREADS, 1) {
    Index at = row_index(p.x, blockIdx.x);
    float slope = slope_of(at.z, p.x.shape[2], p.max_bias);
    const char *mask_row = is_present(p.mask) ? row_address(p.mask, repeated(p.mask, at)) : nullptr;
    /* Every pass must get the same roundings. */
    auto for_logits = [&](auto visit) {
        for_fours(p.x, at, [&](u32 first, float *values) {
            float mask[4] = {};
            if (mask_row) {
                load_run<4>(p.mask, mask_row, first, mask);
            }
            UNROLLED for (u32 i = 0; i < 4; i++) {
                values[i] = first + i < p.x.shape[0]
                                ? masked(__fmul_rn(p.scale, values[i]), slope, mask[i])
                                : -INFINITY;
            }
            visit(first, values);
        });
    };
    float sink = is_present(p.sinks) ? load_value(p.sinks, {at.z, 0, 0, 0}) : -INFINITY, sum = 0;
    u32 rank = rank_of(sink);
    for_logits([&](u32, const float *v) {
        rank = max(max(rank, max(rank_of(v[0]), rank_of(v[1]))), max(rank_of(v[2]), rank_of(v[3])));
    });
    rank = over_block<Greatest>(rank);
    bool is_empty = rank == rank_of(-INFINITY);
    float peak = is_empty ? 0 : from_rank(rank);
    for_logits([&](u32, const float *v) {
        sum += expf(v[0] - peak) + expf(v[1] - peak) + (expf(v[2] - peak) + expf(v[3] - peak));
    });
    sum = over_block<Sum>(sum) + (is_empty ? 1 : expf(sink - peak));
    float logarithm = logf(sum), inverse = 1 / sum;
    char *to = row_address(p.result, at);
    for_logits([&](u32 first, float *v) {
        UNROLLED for (int i = 0; i < 4; i++) {
            v[i] = p.takes_logarithm ? v[i] - peak - logarithm : expf(v[i] - peak) * inverse;
        }
        store_four(p.result, to, first, v);
    });
}

/* The block takes four values for each thread at a time. */
KERNEL(cumsum, cumsum_parameters, MOST_THREADS, 1) {
    Index at = row_index(p.x, blockIdx.x);
    float carried = 0;
    for (u32 done = 0; done < p.x.shape[0]; done += 4 * blockDim.x) {
        u32 first = done + 4 * threadIdx.x;
        float values[4];
        load_run<4>(p.x, row_address(p.x, at), first, values);
        UNROLLED for (int i = 1; i < 4; i++) {
            values[i] += values[i - 1];
        }
        Scan scan = scan_block(values[3]);
        UNROLLED for (int i = 0; i < 4; i++) {
            values[i] += carried + scan.before;
        }
        carried += scan.total;
        if (first < p.x.shape[0]) {
            store_four(p.result, row_address(p.result, at), first, values);
        }
    }
}

/* A thread has a pair of values, or two of those that are only copied, in each of a few heads. */
KERNEL(rope, rope_parameters, THREADS, 1) {
    Index first = index_of(blockIdx.x * THREADS + threadIdx.x, pieces(p.x.shape[0], 2),
                           pieces(p.x.shape[1], ROPE_HEADS), p.x.shape[2]);
    if (first.w >= p.x.shape[3]) {
        return;
    }
    first.x *= 2;
    first.y *= ROPE_HEADS;
    u32 pair = first.x / 2, rotated = 2 * p.rope.pairs;
    Index second = first;
    if (pair < p.rope.pairs) {
        first.x = p.rope.offset + (p.rope.pairs_halves ? pair : 2 * pair);
        second.x = first.x + (p.rope.pairs_halves ? p.rope.pairs : 1);
    } else { /* counted as if the rotated values came first */
        second.x = min(first.x + 1, p.x.shape[0] - 1);
        first.x -= first.x < rotated + p.rope.offset ? rotated : 0;
        second.x -= second.x < rotated + p.rope.offset ? rotated : 0;
    }
    float a[ROPE_HEADS], b[ROPE_HEADS];
    u32 heads = p.x.shape[1] - first.y;
    const char *from = address_of(p.x, first), *other = address_of(p.x, second);
    UNROLLED for (u32 i = 0; i < ROPE_HEADS; i++) {
        a[i] = i < heads ? load_float(p.x.type, from + i * p.x.strides[1]) : 0;
        b[i] = i < heads ? load_float(p.x.type, other + i * p.x.strides[1]) : 0;
    }
    if (pair < p.rope.pairs) {
        u32 section = section_of(p.rope, pair).number;
        float factor = is_present(p.factors) ? load_value(p.factors, {pair, 0, 0, 0}) : 1;
        Turn turn = turn_of(p.rope, frequency_of(p.rope, pair) / factor,
                            load<int>(address_of(p.positions, {first.z, section, 0, 0})));
        UNROLLED for (u32 i = 0; i < ROPE_HEADS; i++) {
            turn.apply(a[i], b[i]);
        }
    }
    UNROLLED for (u32 i = 0; i < ROPE_HEADS; i++) {
        if (i < heads) {
            store_float(p.result.type, address_of(p.result, first) + i * p.result.strides[1], a[i]);
            store_float(p.result.type, address_of(p.result, second) + i * p.result.strides[1],
                        b[i]);
        }
    }
}

/* Value i * WARP + lane is that lane's register i. */
template <int OWN> DEVICE void transform_in_warp(const hadamard_parameters &p, Index at) {
    float values[OWN];
    UNROLLED for (u32 i = 0; i < OWN; i++) {
        values[i] = p.scale * load_value(p.x, {i * WARP + lane(), at.y, at.z, at.w});
    }
    UNROLLED for (int gap = 1; gap < OWN; gap *= 2) {
        UNROLLED for (int i = 0; i < OWN; i++) {
            if (!(i & gap)) {
                float difference = values[i] - values[i + gap];
                values[i] += values[i + gap];
                values[i + gap] = difference;
            }
        }
    }
    UNROLLED for (u32 i = 0; i < OWN; i++) {
        UNROLLED for (int gap = 1; gap < WARP; gap *= 2) {
            values[i] = __shfl_xor_sync(ALL_LANES, values[i], gap) +
                        (lane() & gap ? -values[i] : values[i]);
        }
        store_value(p.result, {i * WARP + lane(), at.y, at.z, at.w}, values[i]);
    }
}

/* A warp has a row of 64, 128, 256 or 512. */
KERNEL(hadamard_in_registers, hadamard_parameters, THREADS, 1) {
    Index at;
    if (!find_own_values(p.x, p.x.shape[0], at, WARP)) {
        return;
    }
    switch (p.x.shape[0] / WARP) {
    case 2:
        return transform_in_warp<2>(p, at);
    case 4:
        return transform_in_warp<4>(p, at);
    case 8:
        return transform_in_warp<8>(p, at);
    default:
        return transform_in_warp<16>(p, at);
    }
}

KERNEL(hadamard_in_shared, hadamard_parameters, MOST_THREADS, 1) {
    float *values = shared_memory<float>();
    Index at = row_index(p.x, blockIdx.x);
    u32 length = p.x.shape[0];
    for (at.x = threadIdx.x; at.x < length; at.x += blockDim.x) {
        values[at.x] = p.scale * load_value(p.x, at);
    }
    __syncthreads();
    for (u32 gap = 1; gap < length; gap *= 2) {
        for (u32 pair = threadIdx.x; pair < length / 2; pair += blockDim.x) {
            u32 i = 2 * pair - (pair & (gap - 1));
            float difference = values[i] - values[i + gap];
            values[i] += values[i + gap];
            values[i + gap] = difference;
        }
        __syncthreads();
    }
    for (at.x = threadIdx.x; at.x < length; at.x += blockDim.x) {
        store_value(p.result, at, values[at.x]);
    }
}
