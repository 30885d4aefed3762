/* gemv.glsl on f32 columns. */
#version 460
#include "common.glsl"
#include "gemv.glsl"
