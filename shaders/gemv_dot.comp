/* gemv.glsl on 8-bit columns. */
#version 460
#extension GL_EXT_integer_dot_product : require
#define INTEGER_DOT
#include "common.glsl"
#include "gemv.glsl"
