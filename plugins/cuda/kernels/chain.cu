/* A chain of small nodes, as gpu/steps.h describes it. A block has a row, and a thread one value.
 */
#include "floats.cuh"
#include "operators.cuh"
#include "reduce.cuh"
#include "rope.cuh"

struct Link {
    const chain_parameters &p;
    const chain_link &code;
    float *result;
    const float *a, *b;
    u32 count, kept; /* the lengths of a and of the result */

    static METHOD float *slot(const chain_parameters &p, u32 number) {
        return shared_memory<float>() + REDUCTION_BYTES / sizeof(float) +
               (size_t)number * p.code.width;
    }

    METHOD Link(const chain_parameters &parameters, const chain_link &link)
        : p(parameters), code(link), result(slot(p, link.result)), a(slot(p, link.a)),
          b(slot(p, link.b)), count(p.code.lengths[link.a]), kept(p.code.lengths[link.result]) {
    }

    METHOD float field(u32 i) const {
        return __uint_as_float(code.fields[i]);
    }

    METHOD float normalized(float x) const {
        float squares = over_block<Sum>(x * x);
        bool is_l2 = code.op == TENON_OP_L2_NORM;
        float root = sqrtf(is_l2 ? squares : squares / (float)count + field(0));
        return x * (1 / (is_l2 && root < field(0) ? field(0) : root));
    }

    METHOD float softmax(float x) const {
        float logit = threadIdx.x < count ? __fmul_rn(field(0), x) : -INFINITY;
        u32 rank = over_block<Greatest>(rank_of(logit));
        bool is_empty = rank == rank_of(-INFINITY);
        float weight = expf(logit - (is_empty ? 0 : from_rank(rank)));
        return weight / (over_block<Sum>(weight) + (is_empty ? 1.0f : 0.0f));
    }

    /* A value's place is the number of those that precede it. The keys borrow the result's slot. */
    METHOD void write_order(float x) const {
        u32 *keys = reinterpret_cast<u32 *>(result), own = sort_key(x, code.fields[0]), place = 0;
        if (threadIdx.x < count) {
            keys[threadIdx.x] = own;
        }
        __syncthreads();
        UNROLLED_BY_8 for (u32 other = 0; other < count; other++) {
            place += ((u64)keys[other] << 32 | other) < ((u64)own << 32 | threadIdx.x);
        }
        __syncthreads();
        if (threadIdx.x < count) {
            result[place] = (float)threadIdx.x;
        }
    }

    METHOD float turned(float x) const {
        const rotation &rope = p.rope;
        u32 place = threadIdx.x - rope.offset;
        if (place >= 2 * rope.pairs) {
            return x;
        }
        u32 gap = rope.pairs_halves ? rope.pairs : 1,
            pair = rope.pairs_halves ? place % gap : place / 2;
        bool is_second = rope.pairs_halves ? place >= gap : place % 2;
        u32 start = threadIdx.x - (is_second ? gap : 0),
            token = blockIdx.x / code.fields[0] % code.fields[1];
        float first = a[start], second = a[start + gap];
        float factor = is_present(p.factors) ? load_value(p.factors, {pair, 0, 0, 0}) : 1;
        int position =
            load<int>(address_of(p.positions, {token, section_of(rope, pair).number, 0, 0}));
        turn_of(rope, frequency_of(rope, pair) / factor, position).apply(first, second);
        return is_second ? second : first;
    }

    METHOD float value(float x) const {
        if (code.op == TENON_OP_ROPE) {
            return turned(x);
        }
        float other[] = {b[p.code.lengths[code.b] == 1 ? 0 : threadIdx.x]}, own[] = {x};
        if (code.op == TENON_OP_GET_ROWS) {
            return a[(u32)other[0]];
        }
        other[0] = code.op <= TENON_OP_DIV || code.op >= TENON_OP_SWIGLU ? other[0] : 1;
        apply(code.op, own, other, field(0), field(1));
        return own[0];
    }

    METHOD void compute() const {
        float x = threadIdx.x < count ? a[threadIdx.x] : 0;
        switch (code.op) {
        case TENON_OP_SET_ROWS:
            return;
        case TENON_OP_ARGSORT:
            return write_order(x);
        case TENON_OP_RMS_NORM:
        case TENON_OP_L2_NORM:
            x = normalized(x);
            break;
        case TENON_OP_SUM_ROWS:
            x = over_block<Sum>(x);
            break;
        case TENON_OP_SOFTMAX:
            x = softmax(x);
            break;
        default:
            x = threadIdx.x < kept ? value(x) : 0;
        }
        if (threadIdx.x < kept) {
            result[threadIdx.x] = x;
        }
    }

    METHOD void keep(const kernel_operand &to) const {
        bool scatters = code.op == TENON_OP_SET_ROWS;
        Index at = index_of(blockIdx.x * kept + threadIdx.x, to.shape[0],
                            scatters ? code.fields[0] : to.shape[1], to.shape[2]);
        if (scatters) {
            at.y = load_index(
                p.step, p.cells,
                {at.y, wrapped(at.z, p.cells.shape[1]), wrapped(at.w, p.cells.shape[2]), 0},
                to.shape[1], false);
        }
        if (code.op == TENON_OP_ARGSORT) {
            store(address_of(to, at), (u32)result[threadIdx.x]);
        } else if (at.y != NONE) {
            store_value(to, at, result[threadIdx.x]);
        }
    }
};

KERNEL(chain, chain_parameters, CHAIN_WIDTH, 1) {
    float loaded[CHAIN_INPUTS] = {}; /* all are on their way before any is awaited */
    UNROLLED for (u32 i = 0; i < CHAIN_INPUTS; i++) {
        const kernel_operand &x = p.inputs[i];
        u32 length = p.code.lengths[p.code.input_slots[i]];
        if (is_present(x) && threadIdx.x < length) {
            loaded[i] = load_value(
                x, index_of(blockIdx.x * length + threadIdx.x, x.shape[0], x.shape[1], x.shape[2]));
        }
    }
    UNROLLED for (u32 i = 0; i < CHAIN_INPUTS; i++) {
        if (is_present(p.inputs[i]) && threadIdx.x < p.code.width) {
            Link::slot(p, p.code.input_slots[i])[threadIdx.x] = loaded[i];
        }
    }
    __syncthreads();
    ROLLED for (u32 n = 0; n < p.code.link_count; n++) {
        Link link(p, p.code.links[n]);
        link.compute();
        __syncthreads();
        if (link.code.output < CHAIN_OUTPUTS && threadIdx.x < link.kept) {
            link.keep(p.outputs[link.code.output]);
        }
    }
}
