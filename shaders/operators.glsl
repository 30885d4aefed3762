/* The unary, binary and gated ops on one value. The includer has OP, and the fields of
 * its parameters as first_bits, second, third_bits and fourth. */

#define IS_BINARY (OP >= SWIGLU || (OP >= ADD && OP <= DIV))
#define FUNCTION (OP >= SWIGLU && OP <= REGLU ? OP - SWIGLU + SILU : OP) /* the gates are in the same order */
#define first uintBitsToFloat(first_bits)
#define third uintBitsToFloat(third_bits)

/* 0, not NaN, for a closed gate at an infinity. */
float gated(float x, float share) {
    return share == 0 ? 0 : x * share;
}

float logistic_gate(float x) {
    switch (FUNCTION) {
    case GELU: return 1.59576912 * x * (1 + 0.044715 * x * x);
    case GELU_QUICK: return 1.702 * x;
    case CLAMPED_SWIGLU: return first * x;
    default: return x;
    }
}

/* Whether x is whole is found from its bits, since a device may flush a subnormal to 0. */
float rounded(float x) {
    uint size = magnitude_bits(x), sign_bit = floatBitsToUint(x) & SIGN_BIT;
    if (size >= floatBitsToUint(8388608.0)) {
        return x;
    }
    float whole = trunc(abs(x));
    bool goes_outward = OP == ROUND ? abs(x) - whole >= 0.5 : floatBitsToUint(whole) != size && OP == (sign_bit != 0 ? FLOOR : CEIL);
    return uintBitsToFloat(floatBitsToUint(goes_outward ? whole + 1 : whole) | sign_bit);
}

float of_number(float x) {
    switch (FUNCTION) {
    case SCALE: return x * first + second;
    case CLAMP: return x < first ? first : x > second ? second : x;
    case LEAKY_RELU: return x > 0 ? x : first * x;
    case XIELU: return first * x + (x > 0 ? second * x * x : third * (exponential_less_one(min(x, fourth)) - x));
    case SILU:
    case GELU:
    case GELU_QUICK:
    case CLAMPED_SWIGLU: return gated(x, sigmoid(logistic_gate(x)));
    case GELU_ERF: return gated(x, normal_below(x));
    case RELU: return max(x, 0);
    case ELU: return x > 0 ? x : exponential(x) - 1;
    case SIGMOID: return sigmoid(x);
    case HARDSIGMOID: return clamp((x + 3) / 6, 0, 1);
    case HARDSWISH: return gated(x, clamp((x + 3) / 6, 0, 1));
    case TANH: return hyperbolic_tangent(x);
    case ABS: return abs(x);
    case SGN: return sign(x);
    case NEG: return -x;
    case STEP: return x > 0 ? 1 : 0;
    case SQR: return x * x;
    case SQRT: return x < 0 ? NAN : sqrt(x);
    case LOG: return logarithm(x);
    case EXP: return exponential(x);
    case SIN:
    case COS: return cosine_and_sine(x)[FUNCTION == SIN ? 1 : 0];
    case SOFTPLUS: return softplus(x);
    case EXPM1: return exponential_less_one(x);
    case FLOOR:
    case CEIL:
    case ROUND:
    case TRUNC: return rounded(x);
    default: return x;
    }
}

float apply(float x, float y, uvec4 at) {
    switch (OP) {
    case DIAGONAL_MASK: return int(at.x - at.y) > int(first_bits) ? second : x;
    case ADD: return x + y;
    case SUB: return x - y;
    case MUL: return x * y;
    case DIV: return x / y;
    }
    if (is_nan(x) || is_nan(y)) {
        return NAN;
    }
    if (OP == CLAMPED_SWIGLU) {
        x = min(x, second);
        y = clamp(y, -second, second) + ((third_bits & SWIGLU_NO_BIAS) != 0 ? 0 : 1);
    }
    return of_number(x) * (IS_BINARY ? y : 1);
}
