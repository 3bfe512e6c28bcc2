/* Text as people save it: any common encoding and line ending. Also strings that grow. */
#pragma once

#include <stdio.h>

#include "base/heap.h"

/* The whole file (a pipe too) without its BOM; UTF-16 and UTF-32 become UTF-8, and 8-bit text keeps its bytes.
 * A fault has the status `fault` and names the file. The caller frees the text. */
char *text_read(const char *path, int64_t most_bytes, Status fault, Error *error) MUST_CHECK;

/* Cuts the next line off `*rest`, in place and trimmed; NULL at the end. LF, CRLF and CR each end a line. */
char *text_next_line(char **rest);

/* Blanks include the no-break and zero-width spaces that come with text pasted from a page. */
int text_blank_bytes(const char *text);
const char *text_skip_blanks(const char *text);
char *text_trim(char *text);

/* The length of the valid UTF-8 character that starts here, or 0. */
int text_character_bytes(const char *text);
bool text_is_utf8(const char *text);

/* From an encoding of iconv to UTF-8; `*length` changes with it. The caller frees the text. */
char *text_decode(const char *bytes, size_t *length, const char *encoding, Status fault, Error *error) MUST_CHECK;

/* Equal but for the case of letters, and `-` against `_`. */
bool text_same_word(const char *a, const char *b);

/* The start of a user's text, fit for a one-line message: `text_excerpt(value).text`. */
typedef struct {
    char text[96];
} Excerpt;
Excerpt text_excerpt(const char *text);

/* A new string, which the caller frees, or the heap. */
char *text_printf(Error *error, const char *format, ...) PRINTF_LIKE(2) MUST_CHECK;
#define HEAP_PRINTF(heap, error, ...) heap_keep(heap, text_printf(error, __VA_ARGS__), error)

/* Begin, print to `stream`, finish. The builder must not move in between, and the caller frees the result. */
typedef struct {
    FILE *stream;
    char *text;
    size_t length;
} TextBuilder;
bool text_begin(TextBuilder *builder, Error *error) MUST_CHECK;
char *text_finish(TextBuilder *builder, Error *error) MUST_CHECK;
void text_discard(TextBuilder *builder);
