#include "cli/scan_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "params/options.h"
#include "params/paths.h"
#include "params/quoting.h"

/* `a.b=`, or `center=` with its section forgotten; but not the `T=300` of a file's name. */
static bool starts_assignment(const char *text) {
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-.");
    if (*text_skip_blanks(text + length) != '=') return false;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (strlen(option_short_name(option)) == length && !strncasecmp(text, option_short_name(option), length))
            return true;
    return memchr(text, '.', length) != NULL;
}

/* A value runs up to the next assignment, so blanks in it need no quotes. */
static const char *value_end(const char *value) {
    for (const char *at = quoting_skip(text_skip_blanks(value));; at++) {
        const char *next = text_skip_blanks(at);
        if (!*next || (next > at && starts_assignment(next))) return next;
        at = next;
    }
}

/* Prints the value at `*text` as an assignment, and moves on to the next one or the end. */
static bool take_value(const Option *option, const char **text, const char *folder, FILE *stream, Error *error) {
    const char *end = value_end(*text);
    bool commented = false;
    char *typed = text_printf(error, "%.*s", (int)(end - *text), *text);
    char *value = typed ? quoting_unwrap(typed, option_is_text(option) ? folder : NULL, &commented, error) : NULL;
    const bool taken = value != NULL;
    if (value) fprintf(stream, "%s=%s%c", option->name, value, '\0');
    free(typed);
    free(value);
    *text = commented ? "" : end;
    return taken;
}

static bool split_line(const char *text, const char *folder, FILE *stream, int *count, Error *error) {
    bool seen[MAX_OPTIONS] = {false};
    const Option *option = option_find("input", "path", error);
    while (option) {
        if (seen[option - OPTIONS]) return FAIL(error, STATUS_USAGE, "%s is repeated; keep one of them", option->name);
        seen[option - OPTIONS] = true;
        if (!take_value(option, &text, folder, stream, error)) return false;
        ++*count;
        if (!*text) return true;
        option = option_of_assignment(text, &text, error);
    }
    return false;
}

static bool parse_line(const char *text, const char *folder, ScanLine *line, Error *error) {
    const char *ignored = NULL;
    if (starts_assignment(text) && option_of_assignment(text, &ignored, error))
        return FAIL(error, STATUS_USAGE, "the line starts with a key; put the scan's path first");
    TextBuilder builder;
    if (!text_begin(&builder, error)) return false;
    if (!split_line(text, folder, builder.stream, &line->count, error)) {
        text_discard(&builder);
        return false;
    }
    line->assignments = text_finish(&builder, error);
    return line->assignments != NULL;
}

static bool parse_list(const char *path, char *text, ScanList *list, Error *error) {
    int64_t most = 1;
    for (const char *at = text; *at; at++) most += *at == '\n' || *at == '\r';
    list->lines = allocate(most, sizeof *list->lines, error);
    if (!list->lines) return false;
    int number = 1;
    for (const char *typed; (typed = text_next_line(&text)); number++) {
        if (!*typed || quoting_is_comment(typed)) continue;
        ScanLine *line = &list->lines[list->count++];
        line->origin = text_printf(error, "%s:%d", path, number);
        if (!line->origin || !parse_line(typed, list->folder, line, error)) {
            error_prefix(error, "%s:%d", path, number);
            return false;
        }
    }
    return list->count > 0 || FAIL(error, STATUS_USAGE, "%s: lists no scans; write one path a line", path);
}

bool scan_list_read(const char *path, ScanList *list, Error *error) {
    *list = (ScanList){0};
    char *text = text_read(path, 16 * MEBIBYTE, STATUS_USAGE, error);
    const bool read = text && paths_folder_of(path, list->folder, error) && parse_list(path, text, list, error);
    free(text);
    return read;
}

void scan_list_free(ScanList *list) {
    for (int i = 0; i < list->count; i++) {
        free(list->lines[i].origin);
        free(list->lines[i].assignments);
    }
    free(list->lines);
    *list = (ScanList){0};
}
