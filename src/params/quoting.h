/* Quotes and comments around a value, in parameter files and scan lists. params_quote() is the inverse.
 *
 *   plain text     ends at a comment
 *   "..." '...'    every character stands for itself, backslashes too
 *   $'...'         as in bash: \\ \' \n \t and \xNN, for text that nothing else can hold */
#pragma once

#include "base/error.h"

static inline bool quoting_is_comment(const char *text) {
    return *text == '#' || *text == ';';
}

/* Just past the closing quote, or `text` itself when it starts with no closed quotation. */
const char *quoting_skip(const char *text);

/* The value that `typed` holds, which the caller frees. In a path, whose start is `folder`, a # or ; can be part of a
 * name; `folder` is NULL for other values. `commented` (may be NULL) tells whether a comment followed. */
char *quoting_unwrap(const char *typed, const char *folder, bool *commented, Error *error) MUST_CHECK;

/* `value` as it must stand after "key = " to be read back unchanged, in quotes if need be. The caller frees it. */
char *params_quote(const char *value, Error *error) MUST_CHECK;
