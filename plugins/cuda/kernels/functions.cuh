/* Functions of one value that several kernels need. */
#pragma once

#include "common.cuh"

DEVICE float softplus(float x) {
    return (x < 0 ? 0 : x) + log1pf(expf(-fabsf(x)));
}
