/* The search for blocks in AVX2, which the later tiers use too. */
#include "tiers.h"

#include <immintrin.h>

#define SEARCH_LANES 8
#define SEARCH_LESSER _mm256_min_ps
#define SEARCH_GREATER _mm256_max_ps
#include "formats/search/rows.h"

tenon_status x86_search_avx2(const search_task *task) {
    return search_in_lanes(task);
}
