/* What every kernel has: its step's parameters, its place in the grid, and memory by address.
 * program.h is the host's side of this. Specialization constant 0 is the workgroup's size. */
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x_id = 0) in;
#define THREADS gl_WorkGroupSize.x
#define THREAD gl_LocalInvocationID.x

#include "shaders/numbers.glsl"

const uint NONE = ~0u;

/* It spans less than 4 GiB. An absent one is all zeros. */
struct operand {
    uint64_t address;
    uint type;
    uint unit_rows; /* if it is packed */
    uvec4 shape, strides;
};

/* A kernel names its operands and then its scalars. */
#define PARAMETERS layout(binding = 0, std140) uniform parameters
#define SCALARS layout(offset = 816)

/* A step may be cut into several dispatches. */
layout(push_constant) uniform dispatch {
    uint first_workgroup;
};
#define WORKGROUP (first_workgroup + gl_WorkGroupID.x)

layout(buffer_reference, buffer_reference_align = 1) buffer bytes_at { uint8_t at[]; };
layout(buffer_reference, buffer_reference_align = 2) buffer halves_at { uint16_t at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer words_at { uint at[]; };
layout(buffer_reference, buffer_reference_align = 8) buffer pairs_at { uvec2 at[]; };
layout(buffer_reference, buffer_reference_align = 16) buffer quads_at { uvec4 at[]; };
/* For what the kernel does not write, so that a driver may join and reorder the loads. */
layout(buffer_reference, buffer_reference_align = 1) restrict readonly buffer constant_bytes_at { uint8_t at[]; };
layout(buffer_reference, buffer_reference_align = 2) restrict readonly buffer constant_halves_at { uint16_t at[]; };
layout(buffer_reference, buffer_reference_align = 4) restrict readonly buffer constant_words_at { uint at[]; };
layout(buffer_reference, buffer_reference_align = 16) restrict readonly buffer constant_quads_at { uvec4 at[]; };

uint64_t advance(uint64_t address, uint bytes) {
    return address + bytes;
}

bool is_present(operand x) {
    return x.shape.y != 0;
}

uint64_t address_of(operand x, uvec4 index) {
    uvec4 parts = index * x.strides;
    return advance(x.address, parts.x + parts.y + parts.z + parts.w);
}

uint pieces(uint count, uint size) {
    return (count + size - 1) / size;
}

/* The index of the `number`th value in a shape; past the end, its last part is too large. */
uvec4 index_of(uint number, uvec4 shape) {
    uint row = number / shape.x, matrix = row / shape.y, batch = matrix / shape.z;
    return uvec4(number - row * shape.x, row - matrix * shape.y, matrix - batch * shape.z, batch);
}

/* The start of the row that this workgroup has to itself. */
uvec4 own_row(uvec4 shape) {
    return index_of(WORKGROUP, uvec4(1, shape.yzw));
}

/* Gives each thread `width` values of a row, and counts the index's first part in those. */
bool find_own_values(uvec4 shape, uint width, out uvec4 index) {
    index = index_of(WORKGROUP * THREADS + THREAD, uvec4(pieces(shape.x, width), shape.yzw));
    return index.w < shape.w;
}
