/* PyHST runs its parameter file as Python, after a few rewritings. Here it is only parsed. A plain value is a number, a
 * string, an earlier key, or a dictionary of those. A key that any other statement assigns is left without a value. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "migration/foreign_file.h"

/* These take a string without quotes, up to the first blank. */
static const char BARE_TEXT_KEYS[] = "@(*FILE|*PREFIX*|*POSTFIX*|*DS_NAME*|*CURRENT_NAME*|DOUBLEFFCORRECTION)";

/* What PyHST and Python put in place of a word. "" unsets the key. */
static const char *const CONSTANTS[][2] = {{"YES", "1"},   {"NO", "0"},  {"True", "1"},
                                           {"False", "0"}, {"N.A.", ""}, {"None", ""}};

enum { MAX_TOKENS = 1 << 14 };

typedef enum { TOKEN_WORD, TOKEN_STRING, TOKEN_BARE_TEXT, TOKEN_SIGN } TokenKind;

typedef struct {
    TokenKind kind; /* a word is a name or a number, and a sign is any other single character */
    const char *text;
    int depth; /* how many brackets enclose it */
} Token;

typedef struct {
    ForeignFile *file;
    const char *at;
    int line;
    int statement_line, count;
    Token tokens[MAX_TOKENS]; /* of one statement */
} Parser;

static bool is_sign(const Token *token, char sign) {
    return token->kind == TOKEN_SIGN && token->text[0] == sign;
}

static bool is_name(const Token *token) {
    return token->kind == TOKEN_WORD && (isalpha((unsigned char)token->text[0]) || token->text[0] == '_');
}

static bool starts_assignment(const Parser *parser) {
    return parser->count >= 2 && is_name(&parser->tokens[0]) && is_sign(&parser->tokens[1], '=');
}

static bool fail_in_statement(const Parser *parser, const char *cause, Error *error) {
    return FAIL(error, STATUS_USAGE, "%s:%d: %s", parser->file->path, parser->statement_line, cause);
}

static void advance(Parser *parser, size_t bytes) {
    for (; bytes > 0; bytes--, parser->at++)
        parser->line += *parser->at == '\n' || (*parser->at == '\r' && parser->at[1] != '\n');
}

static size_t line_end_bytes(const char *text) {
    return text[0] == '\r' && text[1] == '\n' ? 2 : text[0] == '\r' || text[0] == '\n';
}

/* Blanks, comments and continued lines; between brackets, the ends of lines too. */
static void skip_spacing(Parser *parser, int depth) {
    for (size_t bytes = 1; bytes > 0; advance(parser, bytes)) {
        const char *at = parser->at;
        bytes = *at == '#' || *at == '!'                ? strcspn(at, "\r\n")
                : *at == '\\' && line_end_bytes(at + 1) ? 1 + line_end_bytes(at + 1)
                : depth == 0 && line_end_bytes(at)      ? 0
                                                        : (size_t)text_blank_bytes(at);
    }
}

/* A sign belongs to a number that follows it, and to an exponent. */
static size_t word_bytes(const char *text) {
    const bool number = number_starts(text);
    size_t length = number && (*text == '-' || *text == '+');
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (text[length] == '.' && (number || strncmp(text, "N.A.", 4) == 0)) ||
           (number && length > 0 && (text[length] == '-' || text[length] == '+') && tolower(text[length - 1]) == 'e'))
        length++;
    return length;
}

/* With its quotes, of which there are `quotes` on each side. 0 if it is not closed. */
static size_t string_bytes(const char *text, size_t quotes) {
    for (const char *at = text + quotes; *at && (quotes == 3 || !line_end_bytes(at)); at += 1 + (*at == '\\' && at[1]))
        if (strncmp(at, text, quotes) == 0) return (size_t)(at - text) + quotes;
    return 0;
}

static bool read_token(Parser *parser, int *depth, Error *error) {
    const char *at = parser->at;
    Token token = {.kind = TOKEN_WORD};
    size_t bytes = 0, quotes = 0;
    if (*at == '"' || *at == '\'') {
        token.kind = TOKEN_STRING;
        quotes = at[1] == *at && at[2] == *at ? 3 : 1;
        bytes = string_bytes(at, quotes);
        if (!bytes) return fail_in_statement(parser, "a quotation is not closed", error);
    } else if (parser->count == 2 && starts_assignment(parser) &&
               fnmatch(BARE_TEXT_KEYS, parser->tokens[0].text, FNM_EXTMATCH) == 0) {
        token.kind = TOKEN_BARE_TEXT;
        while (at[bytes] && !text_blank_bytes(at + bytes)) bytes++;
    } else if (!(bytes = word_bytes(at))) {
        token.kind = TOKEN_SIGN;
        bytes = 1;
        *depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        if (*depth < 0) return fail_in_statement(parser, "a bracket is closed that was not opened", error);
    }
    if (parser->count == MAX_TOKENS) return fail_in_statement(parser, "the statement is too long", error);
    token.text =
        heap_keep(&parser->file->heap, text_printf(error, "%.*s", (int)(bytes - 2 * quotes), at + quotes), error);
    token.depth = *depth;
    parser->tokens[parser->count++] = token;
    advance(parser, bytes);
    return token.text != NULL;
}

/* A statement ends at a semicolon or at the end of a line, outside brackets. */
static bool read_statement(Parser *parser, Error *error) {
    parser->count = 0;
    parser->statement_line = parser->line;
    int depth = 0;
    for (skip_spacing(parser, depth); *parser->at; skip_spacing(parser, depth)) {
        if (depth == 0 && strchr(";\r\n", *parser->at)) {
            advance(parser, 1);
            return true;
        }
        if (!read_token(parser, &depth, error)) return false;
    }
    return depth == 0 || fail_in_statement(parser, "a bracket is not closed", error);
}

/* NULL unless the token is a plain value. */
static const char *value_of(const Parser *parser, const Token *token) {
    if (token->kind == TOKEN_STRING) return strchr(token->text, '\\') ? NULL : token->text;
    for (int i = 0; i < COUNT_OF(CONSTANTS); i++)
        if (strcmp(token->text, CONSTANTS[i][0]) == 0) return CONSTANTS[i][1];
    double number = 0;
    if (token->kind == TOKEN_BARE_TEXT || number_scan(token->text, &number) != NUMBER_INVALID) return token->text;
    const ForeignKey *earlier = foreign_file_find(parser->file, token->text);
    return earlier ? earlier->value : NULL;
}

static bool assign(const Parser *parser, const char *name, const char *value, Error *error) {
    if (!value || *value) return foreign_file_set(parser->file, name, value, parser->statement_line, error);
    foreign_file_unset(parser->file, name);
    return true;
}

/* NAME = { 'item' : value , ... }, where each value is one token and the last comma may be left out. */
static bool is_dictionary(const Parser *parser) {
    const Token *item = parser->tokens + 3, *close = parser->tokens + parser->count - 1;
    if (parser->count < 4 || !is_sign(item - 1, '{') || !is_sign(close, '}')) return false;
    for (; item < close; item += 4)
        if (close - item < 3 || item[0].kind != TOKEN_STRING || !is_sign(item + 1, ':') ||
            (item + 3 < close && !is_sign(item + 3, ',')))
            return false;
    return true;
}

static bool assign_dictionary(const Parser *parser, Error *error) {
    const char *name = parser->tokens[0].text;
    foreign_file_unset(parser->file, name);
    for (const Token *item = parser->tokens + 3; item < parser->tokens + parser->count - 1; item += 4) {
        const char *item_name = HEAP_PRINTF(&parser->file->heap, error, "%s.%s", name, item->text);
        if (!item_name || !assign(parser, item_name, value_of(parser, item + 2), error)) return false;
    }
    return true;
}

/* Code may change its first name, as in `ar[2:18] = 0` or `OPTIONS.update(x)`, and any name that it assigns to. */
static bool note_code(const Parser *parser, Error *error) {
    int targets = 1;
    for (int i = 0; i < parser->count; i++)
        if (is_sign(&parser->tokens[i], '=') && parser->tokens[i].depth == 0) targets = i;
    for (const Token *token = parser->tokens; token < parser->tokens + targets; token++)
        if (is_name(token) && (token->depth == 0 || !is_name(parser->tokens)) &&
            !assign(parser, token->text, NULL, error))
            return false;
    return true;
}

static bool apply_statement(const Parser *parser, Error *error) {
    const Token *tokens = parser->tokens;
    if (parser->count == 0 || (parser->count == 1 && tokens->kind == TOKEN_STRING)) return true;
    if (!is_name(tokens) && !is_sign(tokens, '('))
        return fail_in_statement(parser, "cannot read the line; write 'KEY = value', or # before a comment", error);
    if (!starts_assignment(parser)) return note_code(parser, error);
    if (parser->count == 3) return assign(parser, tokens->text, value_of(parser, tokens + 2), error);
    return is_dictionary(parser) ? assign_dictionary(parser, error) : note_code(parser, error);
}

bool par_file_read(ForeignFile *file, Error *error) {
    const char *text = heap_keep(&file->heap, text_read(file->path, MAX_PAR_BYTES, STATUS_USAGE, error), error);
    Parser *parser = text ? heap_allocate(&file->heap, 1, sizeof *parser, error) : NULL;
    if (!parser) return false;
    parser->file = file;
    parser->at = text;
    parser->line = 1;
    while (*parser->at)
        if (!read_statement(parser, error) || !apply_statement(parser, error)) return false;
    return true;
}
