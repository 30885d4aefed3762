/* The recurrences. A team of LANES threads keeps one row of a state in its registers through all the
 * tokens, so a state is read and written once. Teams sum through shared memory, which suits any
 * size of subgroup. recurrence in gpu/nodes.h is the host's side of this. */
#version 460
#include "common.glsl"
#include "failure.glsl"
#include "floats.glsl"
#include "functions.glsl"

layout(constant_id = 1) const uint OP = 0;
layout(constant_id = 2) const uint LANES = 1;
layout(constant_id = 3) const bool WIDE_INPUTS = false; /* f32 in aligned runs of four */
layout(constant_id = 4) const bool WIDE_STATES = false; /* likewise, where read and where stored */

PARAMETERS {
    operand result, states, inputs[6];
    operand kept; /* if present, it gets the last state too */
    SCALARS uint sequences;
    uint tokens, snapshots;
};

/* A thread's 16 values of a row, with zeros past its end. */
#define share mat4

shared float lane_sums[2][THREADS]; /* sums take turns at the two, so that one barrier serves each */

uint state_row, head, sequence, turn;
share state;

/* Where a share's quad starts in its row. Neighbouring threads have neighbouring quads. */
uint place_of(uint quad) {
    return 4 * (THREAD % LANES + quad * LANES);
}

share load_share(operand x, uvec3 at, bool is_wide) {
    share own = share(0);
    [[unroll]] for (uint quad = 0; quad < 4; quad++) {
        uint first = place_of(quad);
        if (!is_wide) {
            [[dont_unroll]] for (uint i = first; i < min(first + 4, x.shape.x); i++) {
                own[quad] = mix(own[quad], vec4(load_float(F32, address_of(x, uvec4(i, at)))), equal(uvec4(i % 4), uvec4(0, 1, 2, 3)));
            }
        } else if (first < x.shape.x) {
            own[quad] = uintBitsToFloat(quads_at(address_of(x, uvec4(first, at))).at[0]);
        }
    }
    return own;
}

share input_share(uint number, uvec3 at) {
    return load_share(inputs[number], at, WIDE_INPUTS);
}

float input_value(uint number, uint place, uvec3 at) {
    return load_float(F32, address_of(inputs[number], uvec4(place, at)));
}

/* Multiplies the state by exp(factor * x), where x has one value for the row or one for each place. */
void fade_state(uint number, uvec3 at, float factor) {
    if (inputs[number].shape.x == 1) {
        state *= exponential(factor * input_value(number, 0, at));
        return;
    }
    share x = input_share(number, at);
    [[unroll]] for (uint i = 0; i < 16; i++) {
        state[i / 4][i % 4] *= exponential(factor * x[i / 4][i % 4]);
    }
}

float team_dot(share a, share b) {
    float sum = dot(a[0], b[0]) + dot(a[1], b[1]) + (dot(a[2], b[2]) + dot(a[3], b[3]));
    if (LANES > 1) {
        turn ^= 1;
        lane_sums[turn][THREAD] = sum;
        barrier();
        sum = 0;
        [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
            sum += lane_sums[turn][THREAD / LANES * LANES + lane];
        }
    }
    return sum;
}

/* Each of these takes the row through a token, and returns its result. */

float advance_ssm_scan(uint token) {
    const uint X = 0, DT = 1, A = 2, B = 3, C = 4;
    uvec3 grouped = uvec3(head / (states.shape.z / inputs[B].shape.y), token, sequence);
    float step = softplus(input_value(DT, head, uvec3(token, sequence, 0)));
    fade_state(A, uvec3(head, 0, 0), step);
    state += step * input_value(X, state_row, uvec3(head, token, sequence)) * input_share(B, grouped);
    return team_dot(state, input_share(C, grouped));
}

float advance_gated_delta(uint token) {
    const uint Q = 0, K = 1, V = 2, GATE = 3, BETA = 4;
    uvec3 at = uvec3(head, token, sequence);
    uvec3 grouped = uvec3(head % inputs[Q].shape.y, token, sequence / (sequences / inputs[Q].shape.w));
    share k = input_share(K, grouped), q = input_share(Q, grouped);
    float v = input_value(V, state_row, at), beta = input_value(BETA, 0, at);
    fade_state(GATE, at, 1);
    float change = beta * (v - team_dot(state, k));
    state += change * k;
    return team_dot(state, q) * inversesqrt(float(states.shape.x));
}

float advance_rwkv_wkv6(uint token) {
    const uint K = 0, V = 1, R = 2, FIRST = 3, DECAY = 4;
    uvec3 at = uvec3(head, token + tokens * sequence, 0);
    share news = input_value(V, state_row, at) * input_share(K, at);
    share seen = matrixCompMult(input_share(FIRST, uvec3(head, 0, 0)), news) + state;
    state = matrixCompMult(state, input_share(DECAY, at)) + news;
    return team_dot(seen, input_share(R, at));
}

float advance_rwkv_wkv7(uint token) {
    const uint R = 0, DECAY = 1, K = 2, V = 3, A = 4, B = 5;
    uvec3 at = uvec3(head, token + tokens * sequence, 0);
    float recalled = team_dot(state, input_share(A, at));
    state = matrixCompMult(state, input_share(DECAY, at)) + input_value(V, state_row, at) * input_share(K, at) + recalled * input_share(B, at);
    return team_dot(state, input_share(R, at));
}

float advance_row(uint token) {
    switch (OP) {
    case SSM_SCAN: return advance_ssm_scan(token);
    case GATED_DELTA: return advance_gated_delta(token);
    case RWKV_WKV6: return advance_rwkv_wkv6(token);
    default: return advance_rwkv_wkv7(token);
    }
}

/* The row, at value `start` of f32 that lie `gap` bytes apart. RWKV-6 keeps these rows as columns. */
void store_row(uint64_t address, uint gap, uint start) {
    [[unroll]] for (uint quad = 0; quad < 4; quad++) {
        uint first = place_of(quad);
        if (!WIDE_STATES) {
            [[dont_unroll]] for (uint i = first; i < min(first + 4, states.shape.x); i++) {
                store_float(F32, advance(address, gap * (start + i * (OP == RWKV_WKV6 ? states.shape.y : 1))), state[quad][i % 4]);
            }
        } else if (first < states.shape.x) {
            quads_at(address).at[(start + first) / 4] = floatBitsToUint(state[quad]);
        }
    }
}

/* Among the states from before the last `age` tokens. */
void store_state(uint age) {
    uint count = states.shape.x, rows = states.shape.y, heads = states.shape.z;
    uint start = rows * count * (head + heads * (sequence + sequences * age)) + state_row * (OP == RWKV_WKV6 ? 1 : count);
    store_row(result.address, result.strides.x, rows * heads * sequences * tokens + start);
    if (OP == GATED_DELTA && is_present(kept)) {
        store_row(kept.address, 4, start);
    }
}

void main() {
    uvec4 at = index_of(WORKGROUP * (THREADS / LANES) + THREAD / LANES, uvec4(1, states.shape.yzw));
    bool stores = at.w < sequences; /* a team with no row must still reach the barriers */
    state_row = at.y;
    head = at.z;
    sequence = min(at.w, sequences - 1);
    turn = 0;
    uint origin = sequence;
    if (OP == SSM_SCAN || (OP == GATED_DELTA && is_present(inputs[5]))) {
        origin = load_index(inputs[5], uvec4(sequence, 0, 0, 0), states.shape.w, false);
    }
    state = share(0);
    if (origin != NONE) {
        state = load_share(states, uvec3(state_row, head, origin), WIDE_STATES);
    }
    for (uint token = 0; token <= tokens; token++) {
        if (stores && tokens - token <= snapshots) {
            store_state(tokens - token);
        }
        if (token < tokens) {
            float value = advance_row(token);
            if (stores && THREAD % LANES == 0) {
                store(result, uvec4(state_row + states.shape.y * (head + states.shape.z * (token + tokens * sequence)), 0, 0, 0), value);
            }
        }
    }
}
