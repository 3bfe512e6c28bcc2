/* iniparser keeps no line numbers and lets the last duplicate win, so it is given one line at a time. It would misread
 * a line from the first # ; \ or quote on, and past 1022 characters. That rest goes to the value as typed, and
 * quoting.c reads it. */
#include "params/ini.h"

#include <errno.h>
#include <iniparser/iniparser.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "params/paths.h"
#include "params/quoting.h"

enum { MAX_PLAIN_BYTES = 500, MAX_ENTRIES = 1000 };

/* How much of the line iniparser can take. Blanks before the rest stay with the rest, since it would trim them. */
static int plain_length(const char *line) {
    const char *close = *line == '[' ? strchr(line, ']') : NULL;
    int length = min_int((int)strcspn(line, "#;\\\"'"), MAX_PLAIN_BYTES);
    if (close) length = min_int(length, (int)(close + 1 - line));
    while (length > 0 && text_blank_bytes(line + length - 1)) length--;
    return length;
}

static int print_nothing(const char *format, ...) {
    (void)format;
    return 0;
}

/* Leaves `*parsed` NULL after a syntax error. iniparser 4.1 reads only named files, so the line gets one in memory. */
static bool parse_plain(const char *line, int length, dictionary **parsed, Error *error) {
    const int file = memfd_create("parameters", MFD_CLOEXEC);
    char name[64];
    snprintf(name, sizeof name, "/proc/self/fd/%d", file);
    const bool passed = (file >= 0 && dprintf(file, "%.*s\n", length, line) > length && access(name, R_OK) == 0) ||
                        FAIL(error, STATUS_FAILED, "cannot pass the line to iniparser through %s: %s; use --set", name,
                             strerror(errno));
    iniparser_set_error_callback(print_nothing);
    *parsed = passed ? iniparser_load(name) : NULL;
    if (file >= 0) close(file);
    return passed;
}

/* iniparser calls a heading "input", and a key below no heading ":path". */
static bool fill_entry(IniEntry *entry, const dictionary *parsed, const char *rest, Heap *heap, Error *error) {
    const char *value = parsed->val[0];
    entry->name = HEAP_PRINTF(heap, error, "%s", text_trim(parsed->key[0] + (value != NULL)));
    entry->typed = value ? HEAP_PRINTF(heap, error, "%s%s", value, rest) : NULL;
    return entry->name && (entry->typed || !value);
}

static bool parse_line(char *line, IniEntry *entry, Heap *heap, Error *error) {
    const Excerpt whole = text_excerpt(line);
    const bool heading = *line == '[';
    char *separator = strpbrk(line, "=:");
    if (separator && !heading) *separator = '=';
    const int length = plain_length(line);
    dictionary *parsed = NULL;
    if (!parse_plain(line, length, &parsed, error)) return false;
    const char *after = text_skip_blanks(line + length);
    const bool found = parsed && parsed->n == 1;
    bool valid = false;
    if (heading && (!found || parsed->val[0] || (*after && !quoting_is_comment(after))))
        error_set(error, STATUS_USAGE, "'%s' is not a section heading; write one such as [input] on a line of its own",
                  whole.text);
    else if (!found)
        error_set(error, STATUS_USAGE, "cannot read '%s'; write 'key = value' or '[section]', or # before a comment",
                  whole.text);
    else
        valid = fill_entry(entry, parsed, line + length, heap, error);
    iniparser_freedict(parsed);
    return valid;
}

static bool parse_file(IniFile *file, char *text, Heap *heap, Error *error) {
    file->entries = heap_allocate(heap, MAX_ENTRIES, sizeof *file->entries, error);
    int number = 1;
    for (char *line; file->entries && (line = text_next_line(&text)); number++) {
        if (!*line || quoting_is_comment(line)) continue;
        if (file->count == MAX_ENTRIES)
            return FAIL(error, STATUS_USAGE, "%s:%d: more keys than a parameter file can have; check the path",
                        file->path, number);
        IniEntry *entry = &file->entries[file->count++];
        entry->line = number;
        if (!parse_line(line, entry, heap, error)) {
            error_prefix(error, "%s:%d", file->path, number);
            return false;
        }
    }
    return file->entries != NULL;
}

IniFile *ini_read(const char *path, Heap *heap, Error *error) {
    char *text = text_read(path, MEBIBYTE / 4, STATUS_USAGE, error);
    IniFile *file = text ? heap_allocate(heap, 1, sizeof *file, error) : NULL;
    const bool read = file && path_format(file->path, error, "%s", path) &&
                      paths_folder_of(path, file->folder, error) && parse_file(file, text, heap, error);
    free(text);
    return read ? file : NULL;
}
