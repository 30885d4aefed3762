/* SentencePiece's compiled normalization rules: a u32 size, a double-array trie of that many bytes,
 * and the replacements, each ending with a zero byte. All numbers are little-endian. */
#ifndef MODELS_TEXT_CHARSMAP_H
#define MODELS_TEXT_CHARSMAP_H

#include "array.h"
#include "span.h"

bool charsmap_is_sound(span map);
/* Appends the text as the rules leave it; false if memory is short. SentencePiece applies the
 * longest rule at each place. `tokenizers` goes by graphemes, and takes the shortest. */
bool append_mapped(array *to, span text, span map, bool by_graphemes);

#endif
