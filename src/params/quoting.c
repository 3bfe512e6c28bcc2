#include "params/quoting.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "params/paths.h"

typedef struct {
    const char *open, *close;
    bool escapes;
} Quotes;

/* The curly pairs are what word processors make of the straight ones. */
static const Quotes QUOTES[] = {
    {"\"", "\"", false},
    {"'", "'", false},
    {"$'", "'", true},
    {u8"\u201c", u8"\u201d", false},
    {u8"\u2018", u8"\u2019", false},
};

static const Quotes *opening_quotes(const char *text) {
    for (int i = 0; i < COUNT_OF(QUOTES); i++)
        if (strncmp(text, QUOTES[i].open, strlen(QUOTES[i].open)) == 0) return &QUOTES[i];
    return NULL;
}

const char *quoting_skip(const char *text) {
    const Quotes *quotes = opening_quotes(text);
    if (!quotes) return text;
    for (const char *at = text + strlen(quotes->open); *at; at++) {
        if (strncmp(at, quotes->close, strlen(quotes->close)) == 0) return at + strlen(quotes->close);
        at += quotes->escapes && at[0] == '\\' && at[1];
    }
    return text;
}

static bool undo_escapes(char *text, Error *error) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        int byte = (unsigned char)*from;
        if (byte == '\\') {
            const char kind = *++from;
            byte = kind == 'n' ? '\n' : kind == 't' ? '\t' : kind == '\\' || kind == '\'' ? kind : 0;
            if (kind == 'x' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
                byte = (int)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
                from += 2;
            }
        }
        if (!byte)
            return FAIL(error, STATUS_USAGE, "within $'...' a backslash must start \\\\, \\', \\n, \\t or \\xNN");
        *to++ = (char)byte;
    }
    *to = '\0';
    return true;
}

/* A copy of the first `length` bytes. Those that are not UTF-8 were saved in Windows-1252, unless they name a file as
 * they are. Each value decides for itself, since one file may have been through several editors. */
static char *decode_value(const char *typed, size_t length, const char *folder, Error *error) {
    char *value = text_printf(error, "%.*s", (int)length, typed);
    if (!value || text_is_utf8(value)) return value;
    size_t last = length - 1;
    while ((unsigned char)value[last] < 0x80) last--;
    if (folder && paths_exist(value, last + strcspn(value + last, "/"), folder)) return value;
    free(value);
    return text_decode(typed, &length, "CP1252", STATUS_USAGE, error);
}

/* In "run #3/scan.h5" the mark is part of a name if there is such a name, up to the next slash or an earlier blank. */
static bool is_within_a_name(const char *typed, const char *mark, const char *folder) {
    const char *last = mark + strcspn(mark, "/");
    bool named = false;
    for (const char *end = mark + 1; !named && end <= last && end - typed < MAX_PATH_BYTES; end++) {
        if (end < last && !text_blank_bytes(end)) continue;
        Error ignored;
        char *name = decode_value(typed, (size_t)(end - typed), folder, &ignored);
        named = name && paths_exist(name, strlen(name), folder);
        free(name);
    }
    return named;
}

/* Sets `end` to the comment's mark, or to the end of the text. */
static bool find_comment(const char *typed, const char *folder, const char **end, Error *error) {
    bool after_blank = true;
    for (*end = typed; **end; *end += max_int(text_blank_bytes(*end), 1)) {
        const char *at = *end;
        if (quoting_is_comment(at) && !folder) {
            /* "3; 7" is a list with the wrong separator, and must fail rather than lose its tail. */
            if (after_blank || *at == '#' || !number_starts(at + 1)) return true;
        } else if (quoting_is_comment(at) && (after_blank || !at[1] || text_blank_bytes(at + 1))) {
            const bool named = is_within_a_name(typed, at, folder);
            if (!named && isdigit((unsigned char)at[1]))
                return FAIL(error, STATUS_USAGE, "'%s' could be part of the path or a comment; put the path in quotes",
                            text_excerpt(at).text);
            if (!named) return true;
        }
        after_blank = text_blank_bytes(at) > 0;
    }
    return true;
}

static char *unwrap_quoted(const char *typed, const Quotes *quotes, const char *folder, const char **end,
                           Error *error) {
    const char *start = typed + strlen(quotes->open), *after = quoting_skip(typed);
    *end = text_skip_blanks(after);
    if (after == typed || (**end && !quoting_is_comment(*end))) {
        error_set(error, STATUS_USAGE, "%s in %s; put one pair of quotes around the whole value",
                  after == typed ? "the quote is never closed" : "text follows the closing quote",
                  text_excerpt(typed).text);
        return NULL;
    }
    const size_t length = (size_t)(after - start) - strlen(quotes->close);
    if (!quotes->escapes) return decode_value(start, length, folder, error);
    char *value = text_printf(error, "%.*s", (int)length, start);
    if (!value || undo_escapes(value, error)) return value;
    free(value);
    return NULL;
}

static char *unwrap_plain(const char *typed, const char *folder, const char **end, Error *error) {
    if (!find_comment(typed, folder, end, error)) return NULL;
    const char *stop = typed;
    for (const char *at = typed; at < *end; at = text_skip_blanks(at + 1)) stop = at + 1;
    return decode_value(typed, (size_t)(stop - typed), folder, error);
}

char *quoting_unwrap(const char *typed, const char *folder, bool *commented, Error *error) {
    typed = text_skip_blanks(typed);
    const Quotes *quotes = opening_quotes(typed);
    const char *end = typed;
    char *value = quotes ? unwrap_quoted(typed, quotes, folder, &end, error) : unwrap_plain(typed, folder, &end, error);
    if (commented) *commented = *end != '\0';
    return value;
}

static void print_escaped(FILE *stream, const char *value) {
    fputs("$'", stream);
    for (const char *at = value; *at; at += max_int(text_character_bytes(at), 1)) {
        if (*at == '\\' || *at == '\'') fputc('\\', stream);
        if (text_character_bytes(at) && !iscntrl((unsigned char)*at)) {
            fwrite(at, 1, (size_t)text_character_bytes(at), stream);
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)*at);
        }
    }
    fputc('\'', stream);
}

char *params_quote(const char *value, Error *error) {
    bool printable = text_is_utf8(value);
    bool plain = !opening_quotes(value) && !text_blank_bytes(value) && !strpbrk(value, "#;\\");
    for (const char *at = value; *at; at++) {
        printable = printable && !iscntrl((unsigned char)*at);
        plain = plain && !(text_blank_bytes(at) && !at[text_blank_bytes(at)]);
    }
    if (printable && plain) return text_printf(error, "%s", value);
    if (printable && !strchr(value, '"')) return text_printf(error, "\"%s\"", value);
    TextBuilder builder;
    if (!text_begin(&builder, error)) return NULL;
    print_escaped(builder.stream, value);
    return text_finish(&builder, error);
}
