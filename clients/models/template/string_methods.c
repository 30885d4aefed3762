/* The methods of Python's str. */
#include "builtins.h"
#include "operators.h"
#include "print.h"

#include <utf8proc.h>

enum { FROM_START, FROM_END, MUST_BE_THERE };

static value like_self(const call *c, string text) {
    value result = string_value(c->job, text);
    result.is_markup = c->self.is_markup;
    return result;
}

static value stripped(const call *c) {
    string characters = is_given(c->given[0]) ? as_string(c->job, c->given[0]) : (string){0};
    return like_self(
        c, strip(c->job, *c->self.string, characters.data ? &characters : NULL, c->variant));
}

static value cased(const call *c) {
    return like_self(c, change_case(c->job, *c->self.string, (letter_case)c->variant));
}

/* These would escape their arguments. */
static void refuse_if_safe(const call *c) {
    if (c->self.is_markup) {
        UNSUPPORTED(c->job, "filling in a %s string", "safe");
    }
}

static value replaced(const call *c) {
    refuse_if_safe(c);
    job *j = c->job;
    int64_t count = is_given(c->given[2]) ? as_integer(j, c->given[2]) : -1;
    return like_self(c, replace(j, *c->self.string, as_string(j, c->given[0]),
                                as_string(j, c->given[1]), count));
}

/* The part that the second and third arguments bound. */
static string bounded(const call *c) {
    if (!is_given(c->given[1]) && !is_given(c->given[2])) {
        return *c->self.string;
    }
    return *slice_of(c->job, c->self, c->given[1], c->given[2], NONE).string;
}

static bool has_affix(job *j, string text, string affix, bool at_end) {
    job_scan(j, affix.length);
    return text.length >= affix.length &&
           memcmp(text.data + (at_end ? text.length - affix.length : 0), affix.data,
                  affix.length) == 0;
}

static value is_affixed(const call *c) {
    value affix = c->given[0];
    list affixes = affix.kind == VALUE_TUPLE ? *affix.list : (list){&affix, .count = 1};
    string text = bounded(c);
    bool found = false;
    for (size_t i = 0; !found && i < affixes.count; i++) {
        found = has_affix(c->job, text, as_string(c->job, affixes.items[i]), c->variant);
    }
    return boolean_value(found);
}

static value without_affix(const call *c) {
    string text = *c->self.string, affix = as_string(c->job, c->given[0]);
    size_t cut = has_affix(c->job, text, affix, c->variant) ? affix.length : 0;
    return like_self(c, c->variant ? substring(text, 0, text.length - cut)
                                   : substring(text, cut, text.length));
}

static size_t search(job *j, string text, string part, bool from_end) {
    return from_end ? find_last(j, text, part, text.length) : find_first(j, text, part, 0);
}

static value position(const call *c) {
    string text = bounded(c), whole = *c->self.string;
    size_t at = search(c->job, text, as_string(c->job, c->given[0]), c->variant & FROM_END);
    if (at == NOT_FOUND && c->variant & MUST_BE_THERE) {
        RAISE(c->job, "'index' did not find its string");
    }
    size_t skipped = text.length ? (size_t)(text.data - whole.data) : 0;
    return integer_value(
        at == NOT_FOUND ? -1
                        : (int64_t)count_characters(c->job, substring(whole, 0, skipped + at)));
}

static value occurrences(const call *c) {
    string text = bounded(c), part = as_string(c->job, c->given[0]);
    size_t count = part.length ? 0 : count_characters(c->job, text) + 1;
    for (size_t at = 0; part.length && (at = find_first(c->job, text, part, at)) != NOT_FOUND;
         at += part.length) {
        count++;
    }
    return integer_value((int64_t)count);
}

static string separator_of(const call *c) {
    string separator = as_string(c->job, c->given[0]);
    if (separator.length == 0) {
        RAISE(c->job, "the separator is empty");
    }
    return separator;
}

/* Where the first or last character of white space is, and its bytes. */
static size_t search_space(job *j, string text, bool from_end, size_t *bytes) {
    for (size_t done = 0; done < text.length; done += *bytes) {
        job_step(j, 1);
        size_t start = from_end ? previous_start(text, text.length - done) : done, end = start;
        bool is_space = is_python_space(next_character(text, &end));
        *bytes = end - start;
        if (is_space) {
            return start;
        }
    }
    return NOT_FOUND;
}

static value split(const call *c) {
    job *j = c->job;
    bool at_spaces = !is_given(c->given[0]), from_end = c->variant;
    string rest = *c->self.string, separator = at_spaces ? (string){0} : separator_of(c);
    int64_t cuts = is_given(c->given[1]) ? as_integer(j, c->given[1]) : -1;
    list parts = {0};
    for (size_t at = 0, bytes = separator.length; at != NOT_FOUND; cuts -= cuts > 0) {
        rest = at_spaces ? strip(j, rest, NULL, from_end ? STRIP_END : STRIP_START) : rest;
        at = cuts == 0   ? NOT_FOUND
             : at_spaces ? search_space(j, rest, from_end, &bytes)
                         : search(j, rest, separator, from_end);
        if (at != NOT_FOUND) {
            string before = substring(rest, 0, at),
                   after = substring(rest, at + bytes, rest.length);
            list_append(j, &parts, like_self(c, from_end ? after : before));
            rest = from_end ? before : after;
        } else if (rest.length > 0 || !at_spaces) {
            list_append(j, &parts, like_self(c, rest));
        }
    }
    return slice_of(j, list_value(j, VALUE_LIST, parts), NONE, NONE,
                    integer_value(from_end ? -1 : 1));
}

static value partition(const call *c) {
    string text = *c->self.string, separator = separator_of(c);
    size_t at = search(c->job, text, separator, c->variant), edge = c->variant ? 0 : text.length;
    const size_t cuts[] = {0, at == NOT_FOUND ? edge : at,
                           at == NOT_FOUND ? edge : at + separator.length, text.length};
    list parts = {0};
    for (int i = 0; i < 3; i++) {
        list_append(c->job, &parts, like_self(c, substring(text, cuts[i], cuts[i + 1])));
    }
    return list_value(c->job, VALUE_TUPLE, parts);
}

static value lines(const call *c) {
    string text = *c->self.string;
    list parts = {0};
    job_scan(c->job, text.length);
    for (size_t at = 0, next; at < text.length; at = next) {
        size_t end = line_end(text, at, &next);
        list_append(c->job, &parts,
                    like_self(c, substring(text, at, is_true(c->given[0]) ? next : end)));
    }
    return list_value(c->job, VALUE_LIST, parts);
}

static value joined(const call *c) {
    refuse_if_safe(c);
    list items = items_of(c->job, c->given[0]);
    builder text = {0};
    for (size_t i = 0; i < items.count; i++) {
        append_string(c->job, &text, substring(*c->self.string, 0, i ? c->self.string->length : 0));
        append_string(c->job, &text, as_string(c->job, items.items[i]));
    }
    return string_value(c->job, built(&text));
}

static value formatted(const call *c) {
    refuse_if_safe(c);
    return string_value(c->job,
                        brace_format(c->job, *c->self.string, c->all.positional, c->all.keywords));
}

#define CATEGORY(name) (1 << UTF8PROC_CATEGORY_##name)
enum {
    CASED = CATEGORY(LU) | CATEGORY(LL) | CATEGORY(LT),
    LETTERS = CASED | CATEGORY(LM) | CATEGORY(LO),
    NUMERALS = CATEGORY(ND) | CATEGORY(NL) | CATEGORY(NO),
};

static int categories_in(const call *c) {
    int found = 0;
    job_step(c->job, c->self.string->length);
    for (size_t at = 0; at < c->self.string->length;) {
        found |= 1 << utf8proc_category(next_character(*c->self.string, &at));
    }
    return found;
}

static value is_made_of(const call *c) {
    int found = categories_in(c);
    return boolean_value(found && !(found & ~c->variant));
}

/* Some of Unicode's other numbers are digits, such as superscripts, and utf8proc does not say
 * which. */
static value is_digits(const call *c) {
    if ((categories_in(c) | CATEGORY(ND)) == (CATEGORY(ND) | CATEGORY(NO))) {
        UNSUPPORTED(c->job, "'%s' of a superscript, a fraction or the like", "isdigit");
    }
    return is_made_of(c);
}

static value has_one_case(const call *c) {
    return boolean_value((categories_in(c) & CASED) == c->variant);
}

static value is_blank(const call *c) {
    return boolean_value(is_true(c->self) &&
                         strip(c->job, *c->self.string, NULL, STRIP_START).length == 0);
}

const builtin string_methods[] = {
    {"capitalize", cased, "", CASE_CAPITALIZED},
    {"count", occurrences, "sub ?start ?end", 0},
    {"endswith", is_affixed, "suffix ?start ?end", FROM_END},
    {"find", position, "sub ?start ?end", FROM_START},
    {"format", formatted, "*", 0},
    {"index", position, "sub ?start ?end", MUST_BE_THERE},
    {"isalnum", is_made_of, "", LETTERS | NUMERALS},
    {"isalpha", is_made_of, "", LETTERS},
    {"isdecimal", is_made_of, "", CATEGORY(ND)},
    {"isdigit", is_digits, "", CATEGORY(ND)},
    {"islower", has_one_case, "", CATEGORY(LL)},
    {"isnumeric", is_made_of, "", NUMERALS},
    {"isspace", is_blank, "", 0},
    {"isupper", has_one_case, "", CATEGORY(LU)},
    {"join", joined, "iterable", 0},
    {"lower", cased, "", CASE_LOWER},
    {"lstrip", stripped, "?chars", STRIP_START},
    {"partition", partition, "sep", FROM_START},
    {"removeprefix", without_affix, "prefix", FROM_START},
    {"removesuffix", without_affix, "suffix", FROM_END},
    {"replace", replaced, "old new ?count", 0},
    {"rfind", position, "sub ?start ?end", FROM_END},
    {"rindex", position, "sub ?start ?end", FROM_END | MUST_BE_THERE},
    {"rpartition", partition, "sep", FROM_END},
    {"rsplit", split, "?sep ?maxsplit", FROM_END},
    {"rstrip", stripped, "?chars", STRIP_END},
    {"split", split, "?sep ?maxsplit", FROM_START},
    {"splitlines", lines, "?keepends", 0},
    {"startswith", is_affixed, "prefix ?start ?end", FROM_START},
    {"strip", stripped, "?chars", STRIP_BOTH},
    {"title", cased, "", CASE_TITLE},
    {"upper", cased, "", CASE_UPPER},
    {0},
};
