/* A machine of the host tests' fake plugins: two cards with their own memory ("card"), an emulated
 * device ("soft"), a processor ("chip") and a last resort ("plain"). */
#ifndef FUZZ_FAKES_H
#define FUZZ_FAKES_H

#include "fuzz/fuzz.h"

enum { FAKE_CARD_BYTES = 32 << 10 };

/* Puts them, afresh, in a config. `variety` chooses what they refuse, bid and can do; with 0 they
 * take every op. */
void fakes_link(tenon_context_config *config, uint8_t variety);
/* Destroys a context, which may be null, and requires that they have everything back. */
void fakes_close(tenon_context *context);

#endif
