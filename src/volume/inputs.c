#include "volume/inputs.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const Folder *folder;
    NameTest is_replaced;
    const void *context;
    const char *tiff_name;
    Listing listing;
} Target;

static bool is_folder(const char *path, const Folder *folder) {
    struct stat named, held;
    return stat(path, &named) == 0 && fstat(folder->handle, &held) == 0 && named.st_dev == held.st_dev &&
           named.st_ino == held.st_ino;
}

static bool names_output(const char *path, const Target *target) {
    const char *slash = strrchr(path, '/');
    if (!slash) return false;
    const char *name = slash + 1;
    char parent[MAX_PATH_BYTES];
    snprintf(parent, sizeof parent, "%.*s", (int)(name - path), path);
    if (!is_folder(parent, target->folder)) return false;
    if (target->is_replaced(name, target->context)) return true;
    if (target->tiff_name && fnmatch(name, target->tiff_name, 0) == 0) return true;
    for (int i = 0; i < target->listing.count; i++) {
        const char *present = target->listing.entries[i]->d_name;
        if (fnmatch(name, present, 0) == 0 && target->is_replaced(present, target->context)) return true;
    }
    return false;
}

static bool is_at_risk(const char *path, const Target *target) {
    if (is_folder(path, target->folder) || names_output(path, target)) return true;
    char *behind_links = realpath(path, NULL);
    const bool at_risk = behind_links && names_output(behind_links, target);
    free(behind_links);
    return at_risk;
}

bool inputs_check_apart(const Settings *settings, const Folder *folder, NameTest is_replaced, const void *context,
                        const char *tiff_name, Error *error) {
    const struct {
        const char *key, *path;
    } inputs[] = {
        {"input.path", settings->input.path},
        {"input.flats", settings->input.flats.path},
        {"input.darks", settings->input.darks.path},
        {"input.angles", settings->input.angles.path},
        {"geometry.shifts", settings->geometry.shifts},
        {"geometry.vertical_shifts", settings->geometry.vertical_shifts},
        {"reconstruction.filter_file", settings->reconstruction.filter_file},
    };
    if (folder->handle < 0) return true;
    Target target = {.folder = folder, .is_replaced = is_replaced, .context = context, .tiff_name = tiff_name};
    bool ok = folder_list(folder, &target.listing, error);
    for (int i = 0; ok && i < COUNT_OF(inputs); i++)
        if (inputs[i].path[0] && is_at_risk(inputs[i].path, &target))
            ok = FAIL(error, STATUS_USAGE,
                      "writing to %s would overwrite or add to the input %s (%s); set output.path to a folder of its "
                      "own",
                      folder->path, inputs[i].path, inputs[i].key);
    listing_free(&target.listing);
    return ok;
}
