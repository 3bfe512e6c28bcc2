#include "scan/formats/esrf/folder.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "scan/formats/esrf/names.h"
#include "scan/stack/input_file.h"

/* NAME, from the path of NAME.info or NAME.xml. */
static bool name_scan(const char *path, char name[MAX_PATH_BYTES]) {
    const char *file = last_component(path), *dot = strrchr(file, '.');
    if (!dot || (strcmp(dot, ".info") != 0 && strcmp(dot, ".xml") != 0)) return false;
    snprintf(name, MAX_PATH_BYTES, "%.*s", (int)(dot - file), file);
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The files that start with NAME are neighbours of its description, file `at` of the sorted list. */
static bool has_views(const FileList *files, int at, const char *name) {
    for (int step = -1; step <= 1; step += 2)
        for (int i = at; i >= 0 && i < files->count; i += step) {
            if (strncmp(last_component(files->paths[i]), name, strlen(name)) != 0) break;
            if (esrf_number_after(name, files->paths[i]) >= 0) return true;
        }
    return false;
}

/* A scan may have both descriptions, and earlier reconstructions leave NAMEslice.xml beside NAMEslice_0000.edf. */
static bool belongs_to(const char *name, const char *scan) {
    const size_t length = strlen(scan);
    return strncmp(name, scan, length) == 0 && (!name[length] || strstr(name + length, "slice"));
}

int esrf_find_scans(const char *path, EsrfFolder *folder) {
    Error ignored;
    FileList *files = &folder->files;
    char name[MAX_PATH_BYTES], wanted[MAX_PATH_BYTES] = "", parent[MAX_PATH_BYTES];
    const bool is_folder = path_is_folder(path);
    if (!is_folder && !(is_regular_file(path) && name_scan(path, wanted))) return 0;
    snprintf(parent, sizeof parent, "%.*s.", (int)(last_component(path) - path), path);
    if (!realpath(is_folder ? path : parent, folder->folder) ||
        !file_list_read_folder(folder->folder, "*", files, &ignored) || files->count == 0)
        return 0;
    qsort((void *)files->paths, (size_t)files->count, sizeof *files->paths, compare_paths);
    int count = 0;
    for (int i = 0; i < files->count; i++) {
        if (!name_scan(files->paths[i], name) || (count > 0 && belongs_to(name, folder->name)) ||
            (!is_folder && strcmp(name, wanted) != 0) || !has_views(files, i, name))
            continue;
        memcpy(folder->name, name, sizeof name);
        if (strcmp(name, last_component(folder->folder)) == 0) return 1;
        count++;
    }
    return count;
}

static bool refuse_twins(const char *first, const char *second, Error *error) {
    return FAIL(error, STATUS_INPUT, "%s and %s have the same frame number; remove one of them", first,
                last_component(second));
}

static bool check_views(const EsrfFolder *folder, const FileList *views, int return_views, Error *error) {
    const EsrfDescription *description = &folder->description;
    for (int view = 0; view < views->count; view++)
        if (!views->paths[view])
            return FAIL(
                error, STATUS_INPUT,
                "%s/%s%04d.edf is missing: %s states %d views; restore it, or for a scan that broke off set "
                "input.path to the pattern of the views, with input.flats, input.darks and input.angle_step_deg",
                folder->folder, folder->name, view, last_component(description->path), views->count);
    /* The stage returns in quarter turns. */
    const double range = description->values[ESRF_RANGE_DEG];
    return return_views <= 4 + (range == 0 ? 360 : fabs(range)) / 90 ||
           FAIL(error, STATUS_INPUT,
                "%s states %d views, but the folder holds %d more, too many for return views; correct the file, or "
                "set input.path to the pattern of the views",
                description->path, views->count, return_views);
}

bool esrf_list_views(const EsrfFolder *folder, FileList *views, int *return_views, Error *error) {
    views->count = esrf_count(&folder->description, ESRF_VIEWS);
    views->paths = (char **)allocate(views->count, sizeof *views->paths, error);
    if (!views->paths) return false;
    *return_views = 0;
    for (int i = 0; i < folder->files.count; i++) {
        char *path = folder->files.paths[i];
        const int view = esrf_number_after(folder->name, path);
        *return_views += view >= views->count;
        if (view < 0 || view >= views->count) continue;
        if (views->paths[view]) return refuse_twins(views->paths[view], path, error);
        views->paths[view] = path;
    }
    return check_views(folder, views, *return_views, error);
}

/* Sorted. Gives the number of series, or -1. */
static int list_series(const EsrfFolder *folder, bool reduced, FileList *flats, Error *error) {
    flats->count = 0;
    for (int i = 0; i < folder->files.count; i++) {
        const FlatName name = esrf_flat_name(folder->files.paths[i]);
        if (name.place >= 0 && (name.frame < 0) == reduced && !file_list_add(flats, folder->files.paths[i], error))
            return -1;
    }
    esrf_sort_flats(flats);
    int series = 0;
    for (int i = 0; i < flats->count; i++)
        series += i == 0 || esrf_flat_name(flats->paths[i]).place != esrf_flat_name(flats->paths[i - 1]).place;
    return series;
}

static bool refuse_missing_flat(const EsrfFolder *folder, FlatName missing, Error *error) {
    char series[16] = "HST";
    if (missing.frame >= 0) snprintf(series, sizeof series, "%04d_", missing.frame);
    return FAIL(error, STATUS_INPUT,
                "%s/ref%s%04d.edf is missing; restore it, or set input.flats to the pattern of the flats to use",
                folder->folder, series, missing.place);
}

/* A series has REF_N raw flats, and the next follows after REF_ON views. Where all series lie on that grid, a longer
 * step is a gap. */
static bool check_flats(const EsrfFolder *folder, const FileList *flats, Error *error) {
    const EsrfDescription *description = &folder->description;
    const int interval = esrf_count(description, ESRF_FLAT_INTERVAL), views = esrf_count(description, ESRF_VIEWS);
    for (int i = 0; i < flats->count; i++) {
        const FlatName name = esrf_flat_name(flats->paths[i]);
        const FlatName next = i + 1 < flats->count ? esrf_flat_name(flats->paths[i + 1]) : (FlatName){-1, -1};
        const bool first = i == 0 || esrf_flat_name(flats->paths[i - 1]).place != name.place;
        const bool last = next.place != name.place;
        if (!last && next.frame == name.frame) return refuse_twins(flats->paths[i], flats->paths[i + 1], error);
        if (first && name.frame > 0) return refuse_missing_flat(folder, (FlatName){name.place, 0}, error);
        if (name.frame >= 0 && name.frame + 1 < (last ? esrf_count(description, ESRF_FLATS) : next.frame))
            return refuse_missing_flat(folder, (FlatName){name.place, name.frame + 1}, error);
        if (interval > 0 && name.place % interval == 0 && name.place + interval < min_int(next.place, views) &&
            (next.place % interval == 0 || next.place >= views))
            return refuse_missing_flat(folder, (FlatName){name.place + interval, min_int(name.frame, 0)}, error);
    }
    return true;
}

/* A scan may be taken without the flats at either end, so their absence is no proof of damage. */
static void warn_of_ends(const EsrfFolder *folder, const FileList *flats) {
    const int interval = esrf_count(&folder->description, ESRF_FLAT_INTERVAL);
    const int views = esrf_count(&folder->description, ESRF_VIEWS);
    const int first = esrf_flat_name(flats->paths[0]).place,
              last = esrf_flat_name(flats->paths[flats->count - 1]).place;
    if (first > 0 || (interval > 0 && last + interval <= views))
        log_warning("%s has no flats from %s view %d of %d; the nearest series is used there", folder->folder,
                    first > 0 ? "before" : "after", first > 0 ? first : last, views);
}

bool esrf_list_flats(const EsrfFolder *folder, FileList *flats, Error *error) {
    const int raw = list_series(folder, false, flats, error);
    const int reduced = raw < 0 ? -1 : list_series(folder, true, flats, error);
    if (reduced < 0 || (raw > reduced && list_series(folder, false, flats, error) < 0) ||
        !check_flats(folder, flats, error))
        return false;
    if (flats->count > 0) warn_of_ends(folder, flats);
    return true;
}

bool esrf_list_darks(const EsrfFolder *folder, FileList *darks, int *summed, Error *error) {
    static const char *const words[] = {"dark", "darkHST", "darkend"};
    for (int w = 0; darks->count == 0 && w < COUNT_OF(words); w++) {
        for (int i = 0; i < folder->files.count; i++)
            if (esrf_name_is(words[w], folder->files.paths[i]) && !file_list_add(darks, folder->files.paths[i], error))
                return false;
        *summed = w + 1 == COUNT_OF(words) ? esrf_count(&folder->description, ESRF_DARKS) : 1;
    }
    return darks->count == 0 || *summed > 0 ||
           FAIL(error, STATUS_INPUT,
                "%s is a sum of darks, but %s does not state DARK_N, their number; add it there, or set "
                "input.darks",
                darks->paths[0], last_component(folder->description.path));
}
