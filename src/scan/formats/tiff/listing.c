#include "scan/formats/tiff/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/growing.h"
#include "base/io.h"
#include "scan/stack/input_file.h"

bool is_other_than_tiff(const char *path) {
    static const char magic[][4] = {{'I', 'I', 42, 0}, {'M', 'M', 0, 42}, {'I', 'I', 43, 0}, {'M', 'M', 0, 43}};
    Error ignored;
    InputFile file;
    char start[4] = {0};
    bool other = input_file_open(&file, path, &ignored);
    if (other && read_at(file.descriptor, start, sizeof start, 0))
        for (int i = 0; i < COUNT_OF(magic); i++) other = other && memcmp(start, magic[i], sizeof start) != 0;
    input_file_close(&file);
    return other;
}

size_t tiff_stem_length(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".tif") == 0 || strcasecmp(dot, ".tiff") == 0) ? (size_t)(dot - path) : strlen(path);
}

bool has_tiff_extension(const char *path) {
    return path[tiff_stem_length(path)] != '\0';
}

static bool append(FileList *list, const char *path, Error *error) {
    if (list->count == MAX_FRAMES)
        return FAIL(error, STATUS_INPUT, "with %s there are more files than the limit of %d; use a narrower pattern",
                    path, MAX_FRAMES);
    if (!MAKE_ROOM(list->paths, list->count, list->capacity, error)) return false;
    char *copy = heap_allocate(&list->heap, 1, strlen(path) + 1, error);
    if (copy) list->paths[list->count++] = memcpy(copy, path, strlen(path) + 1);
    return copy != NULL;
}

static bool list_folder(const char *folder, const char *pattern, FileList *list, Error *error) {
    char real[PATH_MAX]; /* so that two keys spell one file alike */
    DIR *stream = realpath(folder, real) ? opendir(real) : NULL;
    bool ok = true;
    while (stream && ok) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) break;
        if (entry->d_name[0] == '.' || entry->d_type == DT_DIR) continue;
        if (pattern ? fnmatch(pattern, entry->d_name, 0) != 0 : !has_tiff_extension(entry->d_name)) continue;
        char path[MAX_PATH_BYTES];
        ok = path_format(path, error, "%s/%s", real, entry->d_name) && append(list, path, error);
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
    if (path_is_folder(folder)) return list_folder(folder, name, list, error);
    glob_t found = {0};
    const int result = glob(pattern, GLOB_NOSORT, NULL, &found);
    bool ok =
        result == 0 || result == GLOB_NOMATCH || FAIL(error, STATUS_FAILED, "not enough memory to list %s", pattern);
    for (size_t i = 0; ok && result == 0 && i < found.gl_pathc; i++) ok = append(list, found.gl_pathv[i], error);
    globfree(&found);
    return ok;
}

/* A pattern such as `scan*` may catch the log file too. */
static void prefer_tiff_extensions(FileList *list, int first) {
    int kept = first;
    for (int i = first; i < list->count; i++)
        if (has_tiff_extension(list->paths[i])) list->paths[kept++] = list->paths[i];
    if (kept > first) list->count = kept;
}

bool file_list_read(const char *path, FileList *list, Error *error) {
    const int before = list->count;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        list->how = LISTED_FOLDER;
        return list_folder(path, NULL, list, error) &&
               (list->count > before ||
                FAIL(error, STATUS_INPUT,
                     "the folder %s holds no .tif or .tiff file; name the scan's HDF5 file, or the "
                     "folder with its frames",
                     path));
    }
    if (exists || !strpbrk(path, "*?[")) return append(list, path, error);
    list->how = LISTED_PATTERN;
    if (!list_pattern(path, list, error)) return false;
    prefer_tiff_extensions(list, before);
    return list->count > before || FAIL(error, STATUS_INPUT, "no file matches %s; check the pattern", path);
}

void file_list_release(FileList *list) {
    heap_free(&list->heap);
    free((void *)list->paths);
}
