/* The recurrences. A team of 1 to 32 lanes keeps one row of a state in its registers through all
 * the tokens, so a state is read and written once and no warp waits for another. */
#include "floats.cuh"
#include "functions.cuh"

constexpr u32 OWN = RECURRENCE_LANE_VALUES;

/* A lane's share of a row, with zeros past its end. */
struct Share {
    float at[OWN];
};

template <class Visit> DEVICE void for_share(Visit visit) {
    UNROLLED for (u32 i = 0; i < OWN; i++) {
        visit(i);
    }
}

struct Team {
    const recurrence_parameters &p;
    u32 row, head, sequence;
    bool stores; /* a team with no row must still take part in its warp's shuffles */

    METHOD explicit Team(const recurrence_parameters &parameters) : p(parameters) {
        Index at = index_of(blockIdx.x * (RECURRENCE_THREADS / p.lanes) + threadIdx.x / p.lanes, 1,
                            p.states.shape[1], p.states.shape[2]);
        row = at.y;
        head = at.z;
        sequence = min(at.w, p.sequences - 1);
        stores = at.w < p.sequences;
    }

    /* Where value i of a share is in its row. Neighbouring lanes have neighbouring fours. */
    METHOD u32 place(u32 i) const {
        return 4 * ((threadIdx.x & (p.lanes - 1)) + i / 4 * p.lanes) + i % 4;
    }

    METHOD Share load_share(const kernel_operand &x, Index at) const {
        Share share;
        UNROLLED for (u32 i = 0; i < OWN; i += 4) {
            load_run<4>(x, row_address(x, at), place(i), share.at + i);
        }
        return share;
    }

    /* exp(factor * x), where x has one value for the row or one for each place. */
    METHOD Share load_decays(const kernel_operand &x, Index at, float factor) const {
        Share share;
        if (x.shape[0] == 1) {
            float decay = expf(factor * load_value(x, at));
            for_share([&](u32 i) { share.at[i] = decay; });
        } else {
            share = load_share(x, at);
            for_share([&](u32 i) { share.at[i] = expf(factor * share.at[i]); });
        }
        return share;
    }

    METHOD float dot(const Share &a, const Share &b) const {
        float sum = 0;
        for_share([&](u32 i) { sum = fmaf(a.at[i], b.at[i], sum); });
        ROLLED for (u32 gap = p.lanes / 2; gap > 0; gap /= 2) {
            sum += __shfl_xor_sync(ALL_LANES, sum, (int)gap);
        }
        return sum;
    }

    /* At value `first` of a flat tensor. */
    METHOD void store_row(const kernel_operand &to, u32 first, const Share &state) const {
        u32 length = p.states.shape[0], gap = p.is_transposed ? p.states.shape[1] : 1;
        if (is_wide_f32(to) && gap == 1 && (first | length) % 4 == 0) {
            UNROLLED for (u32 i = 0; i < OWN; i += 4) {
                if (place(i) < length) {
                    store_four(to, to.address, first + place(i), state.at + i);
                }
            }
            return;
        }
        for_share([&](u32 i) {
            if (place(i) < length) {
                store_value(to, {first + place(i) * gap, 0, 0, 0}, state.at[i]);
            }
        });
    }

    /* Among the states from before the last `age` tokens. */
    METHOD void store_state(const Share &state, u32 age) const {
        u32 length = p.states.shape[0], rows = p.states.shape[1], heads = p.states.shape[2];
        u32 first = rows * length * (head + heads * (sequence + p.sequences * age)) +
                    row * (p.is_transposed ? 1 : length);
        store_row(p.result, rows * heads * p.sequences * p.tokens + first, state);
        if (is_present(p.kept)) {
            store_row(p.kept, first, state);
        }
    }

    /* Starts from states[..., origin]. `advance(state, token)` returns the row's result. */
    template <class Advance> METHOD void run(u32 origin, Advance advance) const {
        Share state = origin == NONE ? Share{} : load_share(p.states, {0, row, head, origin});
        ROLLED for (u32 token = 0;; token++) {
            if (stores && p.tokens - token <= p.snapshots) {
                store_state(state, p.tokens - token);
            }
            if (token == p.tokens) {
                return;
            }
            float result = advance(state, token);
            if (stores && place(0) == 0) {
                u32 number = head + p.states.shape[2] * (token + p.tokens * sequence);
                store_value(p.result, {row + p.states.shape[1] * number, 0, 0, 0}, result);
            }
        }
    }
};

KERNEL(ssm_scan, recurrence_parameters, RECURRENCE_THREADS, 4) {
    enum { X, DT, A, B, C, IDS };
    Team team(p);
    u32 group = team.head / (p.states.shape[2] / p.inputs[B].shape[1]);
    u32 origin =
        load_index(p.step, p.inputs[IDS], {team.sequence, 0, 0, 0}, p.states.shape[3], false);
    team.run(origin, [&](Share &state, u32 token) {
        Share b = team.load_share(p.inputs[B], {0, group, token, team.sequence});
        Share c = team.load_share(p.inputs[C], {0, group, token, team.sequence});
        float x = load_value(p.inputs[X], {team.row, team.head, token, team.sequence});
        float step = softplus(load_value(p.inputs[DT], {team.head, token, team.sequence, 0}));
        Share decay = team.load_decays(p.inputs[A], {0, team.head, 0, 0}, step);
        for_share([&](u32 i) { state.at[i] = state.at[i] * decay.at[i] + step * x * b.at[i]; });
        return team.dot(state, c);
    });
}

KERNEL(gated_delta, recurrence_parameters, RECURRENCE_THREADS, 4) {
    enum { Q, K, V, GATE, BETA, IDS };
    Team team(p);
    u32 group = team.head % p.inputs[Q].shape[1],
        batch = team.sequence / (p.sequences / p.inputs[Q].shape[3]);
    float scale = 1 / sqrtf((float)p.states.shape[0]);
    u32 origin = is_present(p.inputs[IDS])
                     ? load_index(p.step, p.inputs[IDS], {}, p.states.shape[3], false)
                     : team.sequence;
    team.run(origin, [&](Share &state, u32 token) {
        Index at = {0, team.head, token, team.sequence};
        Share q = team.load_share(p.inputs[Q], {0, group, token, batch});
        Share k = team.load_share(p.inputs[K], {0, group, token, batch});
        float v = load_value(p.inputs[V], {team.row, at.y, at.z, at.w}),
              beta = load_value(p.inputs[BETA], at);
        Share decay = team.load_decays(p.inputs[GATE], at, 1);
        for_share([&](u32 i) { state.at[i] *= decay.at[i]; });
        float change = beta * (v - team.dot(state, k));
        for_share([&](u32 i) { state.at[i] += change * k.at[i]; });
        return scale * team.dot(state, q);
    });
}

KERNEL(rwkv_wkv6, recurrence_parameters, RECURRENCE_THREADS, 4) {
    enum { K, V, R, FIRST, DECAY };
    Team team(p);
    Share first = team.load_share(p.inputs[FIRST], {0, team.head, 0, 0});
    team.run(team.sequence, [&](Share &state, u32 token) {
        Index at = {team.row, team.head, token + p.tokens * team.sequence, 0};
        Share k = team.load_share(p.inputs[K], at), r = team.load_share(p.inputs[R], at);
        Share decay = team.load_share(p.inputs[DECAY], at), seen;
        float v = load_value(p.inputs[V], at);
        for_share([&](u32 i) {
            seen.at[i] = first.at[i] * k.at[i] * v + state.at[i];
            state.at[i] = state.at[i] * decay.at[i] + k.at[i] * v;
        });
        return team.dot(seen, r);
    });
}

KERNEL(rwkv_wkv7, recurrence_parameters, RECURRENCE_THREADS, 4) {
    enum { R, DECAY, K, V, A, B };
    Team team(p);
    team.run(team.sequence, [&](Share &state, u32 token) {
        Index at = {team.row, team.head, token + p.tokens * team.sequence, 0};
        Share r = team.load_share(p.inputs[R], at), decay = team.load_share(p.inputs[DECAY], at);
        Share k = team.load_share(p.inputs[K], at), b = team.load_share(p.inputs[B], at);
        float v = load_value(p.inputs[V], at),
              recalled = team.dot(state, team.load_share(p.inputs[A], at));
        for_share([&](u32 i) {
            state.at[i] = state.at[i] * decay.at[i] + v * k.at[i] + recalled * b.at[i];
        });
        return team.dot(state, r);
    });
}
