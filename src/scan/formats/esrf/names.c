#include "scan/formats/esrf/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "scan/formats/images/image_file.h"

extern const ImageFormat EDF_IMAGE_FORMAT;

/* Steps over a number of 4 to 7 digits, or gives -1. */
static int take_number(const char **text) {
    const size_t digits = strspn(*text, "0123456789");
    if (digits < 4 || digits > 7) return -1;
    *text += digits;
    return (int)strtol(*text - digits, NULL, 10);
}

/* What follows `prefix` in the name of an EDF file, or NULL. */
static const char *skip_prefix(const char *prefix, const char *path) {
    const char *name = last_component(path);
    const bool fits = strncmp(name, prefix, strlen(prefix)) == 0 && image_format_of_name(name) == &EDF_IMAGE_FORMAT;
    return fits ? name + strlen(prefix) : NULL;
}

static bool is_extension(const char *rest) {
    return rest[0] && image_stem_length(rest) == 0;
}

int esrf_number_after(const char *prefix, const char *path) {
    const char *rest = skip_prefix(prefix, path);
    if (!rest) return -1;
    rest += *rest == '_';
    const int number = take_number(&rest);
    return is_extension(rest) ? number : -1;
}

bool esrf_name_is(const char *word, const char *path) {
    const char *rest = skip_prefix(word, path);
    return rest && (is_extension(rest) || esrf_number_after(word, path) >= 0);
}

FlatName esrf_flat_name(const char *path) {
    const char *rest = skip_prefix("ref", path);
    const int frame = rest ? take_number(&rest) : -1;
    if (frame < 0) return (FlatName){esrf_number_after("refHST", path), -1};
    return (FlatName){*rest == '_' ? esrf_number_after("_", rest) : -1, frame};
}

static int compare_flats(const void *a, const void *b) {
    const FlatName first = esrf_flat_name(*(char *const *)a), second = esrf_flat_name(*(char *const *)b);
    if (first.place != second.place) return first.place - second.place;
    return first.frame != second.frame ? first.frame - second.frame : strcmp(*(char *const *)a, *(char *const *)b);
}

bool esrf_sort_flats(FileList *files) {
    for (int i = 0; i < files->count; i++)
        if (esrf_flat_name(files->paths[i]).place < 0) return false;
    if (files->count > 1) qsort((void *)files->paths, (size_t)files->count, sizeof *files->paths, compare_flats);
    return true;
}
