/* iniparser keeps no line numbers, lets the last duplicate win, stops at 1022 characters, and acts on every # ; \ and
 * quote in a way that differs between its versions. So it is given a copy of the file in which none of that can
 * matter: no comment lines, each name led by its line number, and values %-escaped and cut into short pieces.
 *
 *     [Input]  # scan       [3/0/Input]
 *     Path = run#3          4/0/Path=%20run%233                                                                    */
#include "params/ini.h"

#include <ctype.h>
#include <errno.h>
#include <iniparser/iniparser.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/text.h"
#include "params/paths.h"
#include "params/quoting.h"

enum { MAX_NAME_BYTES = 100, PIECE_BYTES = 256, MAX_ENTRIES = 1000 };

static bool is_name(const char *text) {
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) || strchr("[]=:#;\\\"'/", *at)) return false;
    return *text && strlen(text) <= MAX_NAME_BYTES;
}

static bool copy_heading(FILE *copy, char *line, int number, Error *error) {
    const Excerpt whole = text_excerpt(line);
    char *close = strchr(line, ']');
    const char *after = close ? text_skip_blanks(close + 1) : "";
    if (close) *close = '\0';
    const char *name = text_trim(line + 1);
    if (!close || !is_name(name) || (*after && !quoting_is_comment(after)))
        return FAIL(error, STATUS_USAGE,
                    "'%s' is not a section heading; write one such as [input] on a line of its own", whole.text);
    fprintf(copy, "[%d/0/%s]\n", number, name);
    return true;
}

static bool copy_key(FILE *copy, char *line, int number, Error *error) {
    const Excerpt whole = text_excerpt(line);
    char *separator = strpbrk(line, "=:");
    if (separator) *separator = '\0';
    const char *name = text_trim(line);
    if (!separator || !is_name(name))
        return FAIL(error, STATUS_USAGE, "cannot read '%s'; write 'key = value' or '[section]', or # before a comment",
                    whole.text);
    const char *value = separator + 1;
    for (int piece = 0; piece == 0 || *value; piece++) {
        fprintf(copy, "%d/%d/%s=", number, piece, name);
        for (int i = 0; i < PIECE_BYTES && *value; i++, value++) {
            const unsigned char byte = (unsigned char)*value;
            if (isgraph(byte) && !strchr("%#;\\\"'[]", byte)) {
                fputc(byte, copy);
            } else {
                fprintf(copy, "%%%02x", byte);
            }
        }
        fputc('\n', copy);
    }
    return true;
}

static bool write_copy(FILE *copy, const char *path, char *text, Error *error) {
    int number = 1, entries = 0;
    for (char *line; (line = text_next_line(&text)); number++) {
        if (!*line || quoting_is_comment(line)) continue;
        if (++entries > MAX_ENTRIES)
            return FAIL(error, STATUS_USAGE, "%s:%d: more keys than a parameter file can have; check the path", path,
                        number);
        if (!(*line == '[' ? copy_heading : copy_key)(copy, line, number, error)) {
            error_prefix(error, "%s:%d", path, number);
            return false;
        }
    }
    return true;
}

/* iniparser 4.1 reads only from a named file, so the copy is one that lives in memory. */
static dictionary *load_copy(const char *path, char *text, Error *error) {
    const int descriptor = memfd_create("parameters", MFD_CLOEXEC);
    FILE *copy = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    char name[64];
    snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
    const bool understood = !copy || write_copy(copy, path, text, error);
    dictionary *loaded = copy && understood && fflush(copy) == 0 && !ferror(copy) ? iniparser_load(name) : NULL;
    if (understood && !loaded)
        error_set(error, STATUS_FAILED,
                  "%s: cannot pass the text to iniparser through %s: %s; give the keys with --set", path, name,
                  strerror(errno));
    if (copy) fclose(copy);
    if (!copy && descriptor >= 0) close(descriptor);
    return loaded;
}

static bool append_piece(IniEntry *entry, const char *escaped, Error *error) {
    char *joined = text_printf(error, "%s%s", entry->typed ? entry->typed : "", escaped);
    if (!joined) return false;
    char *to = joined + strlen(joined) - strlen(escaped);
    for (const char *from = escaped; *from; from += *from == '%' ? 3 : 1)
        *to++ = (char)(*from == '%' ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : *from);
    *to = '\0';
    free(entry->typed);
    entry->typed = joined;
    return true;
}

/* `key` is "3/0/input" for a heading, "3/0/input:4/0/path" below it, and ":1/0/path" above the first. */
static bool add_entry(IniFile *file, const char *key, const char *value, Error *error) {
    const char *colon = strchrnul(key, ':');
    const int line = (int)strtol(*colon ? colon + 1 : key, NULL, 10);
    if (file->count == 0 || file->entries[file->count - 1].line != line) {
        IniEntry *entry = &file->entries[file->count++];
        const char *slash = memrchr(key, '/', (size_t)(colon - key)), *section = slash ? slash + 1 : colon;
        entry->line = line;
        entry->section = text_printf(error, "%.*s", (int)(colon - section), section);
        entry->name = *colon ? text_printf(error, "%s", strrchr(colon, '/') + 1) : NULL;
        if (!entry->section || (*colon && !entry->name)) return false;
    }
    return append_piece(&file->entries[file->count - 1], value ? value : "", error);
}

static bool fill_file(IniFile *file, const char *path, char *text, Error *error) {
    if (!path_format(file->path, error, "%s", path) || !paths_folder_of(path, file->folder, error)) return false;
    dictionary *loaded = load_copy(path, text, error);
    if (!loaded) return false;
    file->entries = allocate(loaded->n, sizeof *file->entries, error);
    bool filled = file->entries != NULL;
    for (int i = 0; filled && i < (int)loaded->size; i++)
        filled = !loaded->key[i] || add_entry(file, loaded->key[i], loaded->val[i], error);
    iniparser_freedict(loaded);
    return filled;
}

IniFile *ini_read(const char *path, Error *error) {
    char *text = text_read(path, MEBIBYTE / 4, STATUS_USAGE, error);
    IniFile *file = text ? allocate(1, sizeof *file, error) : NULL;
    const bool filled = file && fill_file(file, path, text, error);
    free(text);
    if (filled) return file;
    ini_free(file);
    return NULL;
}

void ini_free(IniFile *file) {
    if (!file) return;
    for (int i = 0; i < file->count; i++) {
        free(file->entries[i].section);
        free(file->entries[i].name);
        free(file->entries[i].typed);
    }
    free(file->entries);
    free(file);
}
