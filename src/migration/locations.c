#include "migration/locations.h"

#include <stdlib.h>
#include <string.h>

#include "base/column.h"
#include "base/io.h"
#include "params/paths.h"

void locate_scan(Translation *translation, const char *name, const char *typed) {
    char folder[MAX_PATH_BYTES], old[MAX_PATH_BYTES];
    Error *error = &translation->error;
    if (has_failed(translation) || paths_exist(typed, strlen(typed), NULL) ||
        !paths_folder_of(translation->file.path, folder, error) || !paths_resolve(typed, NULL, old, error))
        return;
    const char *last = last_component(old);
    if (paths_exist(typed, strlen(typed), folder)) {
        memcpy(translation->start, folder, sizeof folder);
    } else if (paths_exist(last, strlen(last), folder)) {
        snprintf(translation->moved_from, MAX_PATH_BYTES, "%.*s", (int)(last - old), old);
        memcpy(translation->moved_to, folder, sizeof folder);
        remark(translation, name, NOT_EXACT "the scan is not there, so files of %s are taken from %s",
               translation->moved_from, folder);
    }
}

const char *located(Translation *translation, const char *typed) {
    char path[MAX_PATH_BYTES];
    if (has_failed(translation) ||
        !paths_resolve(typed, translation->start[0] ? translation->start : NULL, path, &translation->error))
        return "";
    const size_t length = strlen(translation->moved_from);
    if (length && strncmp(path, translation->moved_from, length) == 0)
        return translation_printf(translation, "%s/%s", translation->moved_to, path + length);
    return translation_printf(translation, "%s", path);
}

bool carry_path(Translation *translation, const char *name, const char *key) {
    const char *typed = take_text(translation, name, NULL);
    return typed && carry(translation, name, key, "%s", located(translation, typed));
}

void carry_output(Translation *translation, const char *name, const char *stem) {
    char escaped[2 * MAX_PATH_BYTES], *end = escaped;
    for (const char *at = located(translation, stem); *at && end < escaped + sizeof escaped - 2; at++) {
        if (*at == '{' || *at == '}') *end++ = *at;
        *end++ = *at;
    }
    carry(translation, name, "output.path", "%.*s_recon", (int)(end - escaped), escaped);
}

bool carry_shifts(Translation *translation, const char *name, int binning) {
    const char *typed = take_text(translation, name, NULL);
    if (!typed) return false;
    if (binning > 1)
        refuse(translation, name,
               "its shifts count in binned pixels, and recon's in unbinned ones; remove the key, and give "
               "geometry.shifts a copy that is multiplied by %d",
               binning);
    const char *path = located(translation, typed);
    Column vertical;
    Error ignored;
    const bool both = column_read_of_two(path, 1, &vertical, &ignored);
    free(vertical.values);
    return carry(translation, name, "geometry.shifts", "%s", path) && both &&
           carry(translation, name, "geometry.vertical_shifts", "%s", path);
}
