/* Finding and reading the blocks of a quantized operand. A `format` is the constant that
 * format_constant() in formats.c makes. A block is a head, a body of whole 16-byte quads and a tail;
 * packing gathers the bodies of a few rows, which aligns them. Offsets count from each part,
 * as do those that numbers.awk gives each field, such as q6_K_high. */
uint type_in(uint format) { return format & 63; }
uint head_bytes(uint format) { return format >> 6 & 15; }
uint body_bytes(uint format) { return (format >> 10 & 31) * 16; }
uint block_bytes(uint format) { return format >> 15 & 511; }
uint block_groups(uint format) { return format >> 24 & 15; } /* 0 for a type without blocks */
#define IS_QUANTIZED(format) (((format) >> 24 & 15) != 0)
#define IS_WIDE(format) (((format) >> 28 & 1) != 0) /* bodies, or rows of floats, are aligned */
#define IS_PACKED(format) (((format) >> 29 & 1) != 0)
#define SCALES_BY_16(format) (((format) >> 30 & 1) != 0)
#define HAS_OFFSETS(format) (((format) >> 31) != 0)

struct row {
    uint64_t bodies, rests;
};

struct block {
    uint64_t head, body, tail;
    bool is_wide;
};

/* 32 values: scale * (code - zero) + offset, with a scale and an offset for each 16. */
struct group {
    uvec4 low, high; /* the codes, as signed bytes */
    int zero;
    vec2 scale, offset;
};

row row_of(uint format, operand x, uvec3 index) {
    if (!IS_PACKED(format)) {
        uint64_t start = address_of(x, uvec4(0, index));
        return row(advance(start, head_bytes(format)), start);
    }
    uint place = index.x & (x.unit_rows - 1), blocks = x.shape.x / (32 * block_groups(format));
    uint bodies = blocks * body_bytes(format), rests = blocks * block_bytes(format) - bodies;
    uint64_t unit = address_of(x, uvec4(0, index.x - place, index.yz));
    return row(advance(unit, place * bodies), advance(unit, x.unit_rows * bodies + place * rests));
}

block block_of(uint format, row r, uint number) {
    uint body = body_bytes(format), whole = block_bytes(format);
    uint64_t head = advance(r.rests, number * (IS_PACKED(format) ? whole - body : whole));
    return block(head, advance(r.bodies, number * (IS_PACKED(format) ? body : whole)),
                 advance(head, head_bytes(format) + (IS_PACKED(format) ? 0 : body)), IS_WIDE(format));
}

uint byte_at(uint64_t part, uint offset) {
    return uint(constant_bytes_at(part).at[offset]);
}

uint half_at(uint64_t part, uint offset) {
    return uint(constant_halves_at(part).at[offset / 2]);
}

/* At an even address. */
uint word_at(uint64_t part, uint offset) {
    return half_at(part, offset) | uint(constant_halves_at(part).at[offset / 2 + 1]) << 16;
}

float f16_at(uint64_t part, uint offset) {
    return from_f16(half_at(part, offset));
}

uint body_word(block b, uint offset) {
    if (b.is_wide) {
        return constant_words_at(b.body).at[offset / 4];
    }
    return word_at(b.body, offset);
}

uvec4 body_quad(block b, uint offset) {
    uvec4 quad;
    if (b.is_wide) {
        quad = constant_quads_at(b.body).at[offset / 16];
    } else {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            quad[i] = word_at(b.body, offset + 4 * i);
        }
    }
    return quad;
}

const uint EACH_BYTE = 0x01010101;

/* A field of every byte. */
uvec4 fields(uvec4 bytes, uint from, uint width) {
    return bytes >> from & EACH_BYTE * ((1u << width) - 1);
}

/* The low four bits of each word, one to a byte. */
uvec4 spread_bits(uvec4 bits) {
    return (bits & 15) * 0x00204081 & EACH_BYTE;
}

group scaled(uvec4 low, uvec4 high, int zero, vec2 scale) {
    return group(low, high, zero, scale, vec2(0));
}
