/* What is particular to NVIDIA's cards. tests/hip/runtime.c is the counterpart. */
#include "driver.h"

/* From the table of technical specifications in the CUDA C++ Programming Guide. */
int shared_bytes_of_card(void) {
    int64_t own = stand_in.capability;
    return 1024 * (own < 80                  ? 64
                   : own == 80 || own == 87  ? 163
                   : own == 90 || own == 100 ? 227
                                             : 99);
}

/* As nvcc writes them. */
struct fatbin {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t unread[3], capability;
};

enum { PTX = 1, CUBIN = 2 };

/* A cubin runs on later cards of its major version, and PTX on any later card. */
static int best_code(const struct fatbin *image, int kind) {
    const char *at = (const char *)image + image->header_bytes, *end = at + image->bytes;
    int best = 0;
    for (struct fatbin_entry entry; at < end; at += entry.header_bytes + entry.bytes) {
        memcpy(&entry, at, sizeof entry);
        int own = (int)entry.capability;
        if (entry.kind == kind && own <= stand_in.capability && own > best &&
            (kind == PTX || own / 10 == stand_in.capability / 10)) {
            best = own;
        }
    }
    return best;
}

CUresult find_code(const void *image, int *version) {
    REQUIRE(((const struct fatbin *)image)->magic == 0xba55ed50, CUDA_ERROR_INVALID_IMAGE);
    int cubin = best_code(image, CUBIN), ptx = best_code(image, PTX);
    REQUIRE(cubin || ptx, CUDA_ERROR_NO_BINARY_FOR_GPU);
    REQUIRE(cubin || stand_in.driver >= CUDA_VERSION, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    *version = cubin ? cubin : ptx;
    return CUDA_SUCCESS;
}
