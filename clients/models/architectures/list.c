#include "architecture.h"

/* clang-format off */
#define EACH_ARCHITECTURE(X) \
    X(llama) \
    X(qwen2) \
    X(qwen3) \
    X(qwen3moe) \
    X(qwen35) \
    X(qwen35moe) \
    X(gemma3) \
    X(gemma4) \
    X(gpt_oss) \
    X(granite) \
    X(granitemoe) \
    X(gpt2) \
    X(bert)
/* clang-format on */

#define DECLARE(name) extern const architecture name##_architecture;
#define ADDRESS(name) &name##_architecture,

EACH_ARCHITECTURE(DECLARE)
const architecture *const architectures[] = {EACH_ARCHITECTURE(ADDRESS) NULL};

const architecture *find_architecture(const char *name) {
    const architecture *const *each = architectures;
    while (*each && strcmp((*each)->name, name) != 0) {
        each++;
    }
    return *each;
}
