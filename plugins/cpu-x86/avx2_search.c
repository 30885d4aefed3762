/* The search for blocks in AVX2, which the later tiers use too. */
#include "tiers.h"

#define SEARCH_LANES 8
#include "formats/search/rows.h"

tenon_status x86_search_avx2(const search_task *task) {
    return search_in_lanes(task);
}
