#include "migration/foreign_file.h"

#include <string.h>

#include "base/text.h"

void foreign_file_unset(ForeignFile *file, const char *name) {
    const size_t length = strlen(name);
    int kept = 0;
    for (const ForeignKey *key = file->keys; key < file->keys + file->count; key++)
        if (strncmp(key->name, name, length) != 0 || (key->name[length] && key->name[length] != '.'))
            file->keys[kept++] = *key;
    file->count = kept;
}

bool foreign_file_set(ForeignFile *file, const char *name, const char *value, int line, Error *error) {
    foreign_file_unset(file, name);
    if (file->count == MAX_FOREIGN_KEYS)
        return FAIL(error, STATUS_USAGE, "%s:%d: more keys than a parameter file can have; check the path", file->path,
                    line);
    const ForeignKey key = {.name = HEAP_PRINTF(&file->heap, error, "%s", name),
                            .value = value ? HEAP_PRINTF(&file->heap, error, "%s", value) : NULL,
                            .line = line};
    if (!key.name || (value && !key.value)) return false;
    file->keys[file->count++] = key;
    return true;
}

ForeignKey *foreign_file_find(ForeignFile *file, const char *name) {
    for (ForeignKey *key = file->keys; key < file->keys + file->count; key++)
        if (strcmp(key->name, name) == 0) return key;
    return NULL;
}
