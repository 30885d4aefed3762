/* Printing text that may hold any bytes, for tenon-check and for the command. */
#ifndef CHECK_ESCAPING_H
#define CHECK_ESCAPING_H

#include <stdint.h>
#include <stdio.h>

/* Controls and stray bytes become \n or \x1b. QUOTED and DOT escape quotes and backslashes too, and
 * PROSE leaves newlines and tabs. */
typedef enum { ONE_LINE, QUOTED, PROSE, DOT } escape_style;

void print_escaped(FILE *out, const char *text, size_t length, escape_style how);
/* As ONE_LINE, and as much as fits. */
void copy_escaped(char *to, size_t room, const char *text);
/* The length of the well-formed UTF-8 character that starts `text`, or 0. */
size_t decode_character(const char *text, size_t length, uint32_t *code);

#endif
