/* Which tokens steer the model instead of standing for text. */
#ifndef MODELS_TEXT_ROLES_H
#define MODELS_TEXT_ROLES_H

#include "vocabulary.h"

/* Whether a token is a control token, given the type that its file declares. Many files declare
 * their chat markers as ordinary tokens, which would let a message forge a turn. */
bool is_control_token(span spelling, int64_t declared_type);

/* Sets `bos`, `eos` and each token's `ends_turn`, once the tokens are read. */
tenon_status read_token_roles(vocabulary *vocab, const tenon_gguf *gguf, const pipeline *rules,
                              tenon_error *error);

/* Whether a control token opens or closes a model's reasoning, or the channel that holds it. */
bool marks_reasoning(span spelling);

#endif
