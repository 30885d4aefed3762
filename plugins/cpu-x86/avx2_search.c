#include "avx2_search.h"

#define SEARCH_LANES 8
#include "formats/search/rows.h"

tenon_status search_avx2(const search_task *task) {
    return search_in_lanes(task);
}
