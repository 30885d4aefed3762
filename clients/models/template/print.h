/* Values as text, in the forms that Python gives them. */
#ifndef MODELS_TEMPLATE_PRINT_H
#define MODELS_TEMPLATE_PRINT_H

#include "value.h"

/* print.c */

/* str and repr. What Python would print with an address is not supported. */
void append_value(job *j, builder *to, value x);
void append_repr(job *j, builder *to, value x);
string to_string(job *j, value x);

typedef struct json_style {
    bool is_ascii, sorts_keys, is_indented;
    string indent, item_separator, key_separator;
} json_style;

/* json.dumps */
void append_json(job *j, builder *to, value x, const json_style *style);

/* format.c */

/* The operator %, whose right side is a tuple or one value. */
string percent_format(job *j, string format, value arguments);
/* str.format; `keywords` may be null. */
string brace_format(job *j, string format, list arguments, const dict *keywords);

#endif
