#include "scan/formats/images/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/growing.h"
#include "base/io.h"
#include "scan/formats/images/image_file.h"

bool file_list_add(FileList *list, const char *path, Error *error) {
    if (list->count == MAX_FRAMES)
        return FAIL(error, STATUS_INPUT, "with %s there are more files than the limit of %d; use a narrower pattern",
                    path, MAX_FRAMES);
    if (!MAKE_ROOM(list->paths, list->count, list->capacity, error)) return false;
    char *copy = heap_allocate(&list->heap, 1, strlen(path) + 1, error);
    if (copy) list->paths[list->count++] = memcpy(copy, path, strlen(path) + 1);
    return copy != NULL;
}

bool file_list_read_folder(const char *folder, const char *pattern, FileList *list, Error *error) {
    char real[PATH_MAX]; /* so that two keys spell one file alike */
    DIR *stream = realpath(folder, real) ? opendir(real) : NULL;
    bool ok = true;
    while (stream && ok) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) break;
        if (entry->d_name[0] == '.' || entry->d_type == DT_DIR) continue;
        if (pattern ? fnmatch(pattern, entry->d_name, 0) != 0 : !image_format_of_name(entry->d_name)) continue;
        char path[MAX_PATH_BYTES];
        ok = path_format(path, error, "%s/%s", real, entry->d_name) && file_list_add(list, path, error);
    }
    if (ok && errno)
        ok = FAIL(error, STATUS_INPUT, "cannot list %s: %s; check its permissions", folder, strerror(errno));
    if (stream) closedir(stream);
    return ok;
}

static bool list_pattern(const char *pattern, FileList *list, Error *error) {
    /* The name of a folder that exists is taken literally, brackets and all. */
    char folder[MAX_PATH_BYTES];
    const char *name = last_component(pattern);
    if (!path_format(folder, error, "%.*s", (int)(name - pattern), pattern)) return false;
    if (path_is_folder(folder)) return file_list_read_folder(folder, name, list, error);
    glob_t found = {0};
    const int result = glob(pattern, GLOB_NOSORT, NULL, &found);
    bool ok =
        result == 0 || result == GLOB_NOMATCH || FAIL(error, STATUS_FAILED, "not enough memory to list %s", pattern);
    for (size_t i = 0; ok && result == 0 && i < found.gl_pathc; i++) ok = file_list_add(list, found.gl_pathv[i], error);
    globfree(&found);
    return ok;
}

/* The first format that has several images among the files, or else the first that has one: a lone picture beside a
 * series in another format is a preview. NULL if no name has a format's extension. */
static const ImageFormat *choose_format(char *const *paths, int count) {
    const ImageFormat *format = NULL, *lone = NULL;
    for (int f = 0; (format = image_format_at(f)); f++) {
        int found = 0, last = 0;
        for (int i = 0; i < count && found < 2; i++)
            if (image_format_of_name(paths[i]) == format) found++, last = i;
        if (found > 1 || (found == 1 && (count == 1 || count_images(paths[last]) != 1))) return format;
        if (found && !lone) lone = format;
    }
    return lone;
}

/* A pattern such as `scan*` may catch the log file too. */
static void keep_one_format(FileList *list, int first) {
    const ImageFormat *format = list->count > first ? choose_format(list->paths + first, list->count - first) : NULL;
    int kept = first;
    for (int i = first; i < list->count; i++)
        if (image_format_of_name(list->paths[i]) == format) list->paths[kept++] = list->paths[i];
    list->count = kept;
}

bool file_list_read(const char *path, FileList *list, Error *error) {
    const int before = list->count;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        list->how = LISTED_FOLDER;
        if (!file_list_read_folder(path, NULL, list, error)) return false;
        keep_one_format(list, before);
        return list->count > before ||
               FAIL(error, STATUS_INPUT,
                    "the folder %s holds no .tif, .edf or .fits file; name the scan's HDF5 file, or the "
                    "folder with its frames",
                    path);
    }
    if (exists || !strpbrk(path, "*?[")) return file_list_add(list, path, error);
    list->how = LISTED_PATTERN;
    if (!list_pattern(path, list, error)) return false;
    keep_one_format(list, before);
    return list->count > before || FAIL(error, STATUS_INPUT, "no file matches %s; check the pattern", path);
}

void file_list_release(FileList *list) {
    heap_free(&list->heap);
    free((void *)list->paths);
}
