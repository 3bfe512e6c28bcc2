/* nabu's INI files, as Python's configparser reads them: a comment starts at a # after a blank, and quotes and
 * semicolons belong to the value. Keys are named "section.key". */
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "migration/foreign_file.h"
#include "params/ini.h"

/* Those whose value is "a=1; b='x'". */
static const char LISTS[] = "@(preproc.sino_rings_options|dataset.overwrite_metadata|dataset.exclude_projections)";

static char *cut_comment(char *typed) {
    for (char *at = typed; *at; at++)
        if (*at == '#' && (at == typed || at[-1] == ' ' || at[-1] == '\t')) {
            *at = '\0';
            break;
        }
    return text_trim(typed);
}

static bool set_items(ForeignFile *file, const char *name, char *list, int line, Error *error) {
    char *rest = NULL;
    for (char *item = strtok_r(list, ";", &rest); item; item = strtok_r(NULL, ";", &rest)) {
        char *equals = strchr(item, '=');
        if (!equals && !*text_trim(item)) continue;
        if (!equals)
            return FAIL(error, STATUS_USAGE, "%s:%d: '%s' is not 'name = value'; put ; between such items", file->path,
                        line, text_excerpt(item).text);
        *equals = '\0';
        const char *item_name = HEAP_PRINTF(&file->heap, error, "%s.%s", name, text_trim(item));
        if (!item_name || !foreign_file_set(file, item_name, text_trim(equals + 1), line, error)) return false;
    }
    return true;
}

bool conf_file_read(ForeignFile *file, Error *error) {
    const IniFile *contents = ini_read(file->path, &file->heap, error);
    const char *section = "";
    for (int i = 0; contents && i < contents->count; i++) {
        const IniEntry *entry = &contents->entries[i];
        if (!entry->typed) {
            section = entry->name;
            continue;
        }
        const char *name = HEAP_PRINTF(&file->heap, error, "%s.%s", section, entry->name);
        if (!name) return false;
        const ForeignKey *earlier = foreign_file_find(file, name);
        if (earlier)
            return FAIL(error, STATUS_USAGE, "%s:%d: %s is repeated: line %d sets it too; keep one of them", file->path,
                        entry->line, text_excerpt(name).text, earlier->line);
        char *value = cut_comment(entry->typed);
        const bool listed = fnmatch(LISTS, name, FNM_EXTMATCH) == 0 && strchr(value, '=');
        if (!(listed ? set_items(file, name, value, entry->line, error)
                     : foreign_file_set(file, name, value, entry->line, error)))
            return false;
    }
    return contents != NULL;
}
