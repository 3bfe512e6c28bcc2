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

/* Makes an assignment of the value at `*text`, and moves on to the next one or the end. */
static char *take_value(const Option *option, const char **text, const char *folder, Heap *heap, Error *error) {
    const char *end = value_end(*text);
    bool commented = false;
    char *typed = text_printf(error, "%.*s", (int)(end - *text), *text);
    char *value = typed ? quoting_unwrap(typed, option_is_text(option) ? folder : NULL, &commented, error) : NULL;
    char *assignment = value ? HEAP_PRINTF(heap, error, "%s=%s", option->name, value) : NULL;
    free(typed);
    free(value);
    *text = commented ? "" : end;
    return assignment;
}

/* The most pieces into which these characters cut the text. */
static int most_pieces(const char *text, const char *separators) {
    int most = 1;
    for (; *text; text++) most += strchr(separators, *text) != NULL;
    return most;
}

static bool parse_line(const char *text, const char *folder, ScanLine *line, Heap *heap, Error *error) {
    const char *ignored = NULL;
    if (starts_assignment(text) && option_of_assignment(text, &ignored, error))
        return FAIL(error, STATUS_USAGE, "the line starts with a key; put the scan's path first");
    line->assignments = (char **)heap_allocate(heap, most_pieces(text, "="), sizeof *line->assignments, error);
    bool seen[MAX_OPTIONS] = {false};
    const Option *option = option_find("input", "path", error);
    while (line->assignments && option) {
        if (seen[option - OPTIONS]) return FAIL(error, STATUS_USAGE, "%s is repeated; keep one of them", option->name);
        seen[option - OPTIONS] = true;
        line->assignments[line->count] = take_value(option, &text, folder, heap, error);
        if (!line->assignments[line->count++]) return false;
        if (!*text) return true;
        option = option_of_assignment(text, &text, error);
    }
    return false;
}

static bool parse_list(const char *path, char *text, ScanList *list, Heap *heap, Error *error) {
    list->lines = heap_allocate(heap, most_pieces(text, "\r\n"), sizeof *list->lines, error);
    if (!list->lines) return false;
    int number = 1;
    for (const char *typed; (typed = text_next_line(&text)); number++) {
        if (!*typed || quoting_is_comment(typed)) continue;
        ScanLine *line = &list->lines[list->count++];
        line->origin = HEAP_PRINTF(heap, error, "%s:%d", path, number);
        if (!line->origin || !parse_line(typed, list->folder, line, heap, error)) {
            error_prefix(error, "%s:%d", path, number);
            return false;
        }
    }
    return list->count > 0 || FAIL(error, STATUS_USAGE, "%s: lists no scans; write one path a line", path);
}

bool scan_list_read(const char *path, ScanList *list, Heap *heap, Error *error) {
    *list = (ScanList){0};
    char *text = text_read(path, 16 * MEBIBYTE, STATUS_USAGE, error);
    const bool read = text && paths_folder_of(path, list->folder, error) && parse_list(path, text, list, heap, error);
    free(text);
    return read;
}
