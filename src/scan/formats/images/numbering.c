#include "scan/formats/images/numbering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "scan/formats/images/names.h"

typedef struct {
    char *path;
    NameNumber number;
} Numbered;

bool file_list_has(const FileList *sorted, const char *path) {
    return sorted->count > 0 &&
           bsearch((const void *)&path, (const void *)sorted->paths, (size_t)sorted->count, sizeof path, names_compare);
}

static int compare_numbered(const void *a, const void *b) {
    const Numbered *first = a, *second = b;
    if (first->number.value != second->number.value) return first->number.value < second->number.value ? -1 : 1;
    return strcmp(first->path, second->path);
}

/* Returns how many different values number `field` takes: 0 if the names have no such number. */
static int sort_by_field(const FileList *files, int field, Numbered *sorted) {
    bool varies = false;
    for (int i = 0; i < files->count; i++) {
        sorted[i].path = files->paths[i];
        if (!name_number(files->paths[i], field, &sorted[i].number)) return 0;
        varies = varies || sorted[i].number.value != sorted[0].number.value;
    }
    if (!varies) return 1;
    qsort(sorted, (size_t)files->count, sizeof *sorted, compare_numbered);
    int distinct = 1;
    for (int i = 1; i < files->count; i++) distinct += sorted[i].number.value != sorted[i - 1].number.value;
    return distinct;
}

/* The counter is the number with the most values; of several, the one that lies closest together. */
static void sort_by_counter(const FileList *files, Numbered *sorted) {
    int best_field = 0, best_distinct = 0;
    int64_t best_span = 0;
    for (int field = 0, distinct = 0; (distinct = sort_by_field(files, field, sorted)) > 0; field++) {
        const int64_t span = sorted[files->count - 1].number.value - sorted[0].number.value;
        if (distinct < best_distinct || (distinct == best_distinct && span >= best_span)) continue;
        best_field = field;
        best_distinct = distinct;
        best_span = span;
    }
    if (sort_by_field(files, best_field, sorted) > 0) return;
    for (int i = 0; i < files->count; i++) sorted[i] = (Numbered){.path = files->paths[i]};
}

/* The name that `file` would have with another number. */
static bool renumber(const Numbered *file, int64_t value, char path[MAX_PATH_BYTES], Error *error) {
    const NameNumber *number = &file->number;
    return path_format(path, error, "%.*s%0*lld%s", number->start, file->path, number->length, (long long)value,
                       file->path + number->start + number->length);
}

static bool check_gap(const Numbered *before, const Numbered *after, int64_t step, const FileList *claimed,
                      Error *error) {
    for (int64_t value = before->number.value + step; value < after->number.value; value += step) {
        char path[MAX_PATH_BYTES];
        if (!renumber(before, value, path, error)) return false;
        if (file_list_has(claimed, path)) continue;
        return FAIL(error, STATUS_INPUT,
                    "%s is missing: the series goes from %s to %s; restore what is missing, or renumber the files and "
                    "give their angles in input.angles",
                    path, last_component(before->path), last_component(after->path));
    }
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

static bool check_steps(const Numbered *sorted, int count, const FileList *claimed, Error *error) {
    int64_t step = 0;
    for (int i = 1; i < count; i++) {
        if (sorted[i].number.value == sorted[i - 1].number.value)
            return FAIL(error, STATUS_INPUT,
                        "%s and %s have the same frame number; set input.path to a pattern that matches one series",
                        sorted[i - 1].path, sorted[i].path);
        step = common_divisor(sorted[i].number.value - sorted[i - 1].number.value, step);
    }
    for (int i = 1; i < count; i++)
        if (!check_gap(&sorted[i - 1], &sorted[i], step, claimed, error)) return false;
    if (step > 1) log_warning("the files from %s on are numbered in steps of %lld", sorted[0].path, (long long)step);
    return true;
}

static bool order_by_counter(FileList *files, const FileList *claimed, Error *error) {
    Numbered *sorted = heap_allocate(&files->heap, files->count, sizeof *sorted, error);
    if (!sorted) return false;
    sort_by_counter(files, sorted);
    for (int i = 0; i < files->count; i++) files->paths[i] = sorted[i].path;
    return check_steps(sorted, files->count, claimed, error);
}

/* The names give angles, perhaps rounded, so only a step far from the mean one shows a gap or a stray. */
static bool order_by_decimals(FileList *files, const double *values, Error *error) {
    const int count = files->count;
    Numbered *sorted = heap_allocate(&files->heap, count, sizeof *sorted, error);
    if (!sorted) return false;
    for (int i = 0; i < count; i++)
        sorted[i] =
            (Numbered){.path = files->paths[i], .number.value = llround(1e6 * fmax(fmin(values[i], 1e9), -1e9))};
    qsort(sorted, (size_t)count, sizeof *sorted, compare_numbered);
    const int64_t mean_step = (sorted[count - 1].number.value - sorted[0].number.value) / max_int(count - 1, 1);
    for (int i = 0; i < count; i++) files->paths[i] = sorted[i].path;
    for (int i = 1; i < count; i++) {
        const int64_t step = sorted[i].number.value - sorted[i - 1].number.value;
        if (2 * step <= mean_step || 2 * step > 3 * mean_step)
            return FAIL(error, STATUS_INPUT,
                        "the series goes from %s to %s, though its mean step is %g; restore what is missing, or "
                        "renumber the files and give their angles in input.angles",
                        sorted[i - 1].path, last_component(sorted[i].path), 1e-6 * (double)mean_step);
    }
    return true;
}

static bool fraction_varies(const double *values, int count) {
    for (int i = 1; i < count; i++)
        if (fabs(remainder(values[i] - values[0], 1)) > 1e-7) return true;
    return false;
}

bool numbering_check(FileList *files, const FileList *claimed, Error *error) {
    if (files->count < 2) return true;
    double *values = heap_allocate(&files->heap, files->count, sizeof *values, error);
    if (!values) return false;
    const bool one_family = names_compare_families(files->paths[0], files->paths[files->count - 1]) == 0;
    if (one_family && order_by_counter(files, claimed, error)) return true;
    if (names_read_decimals(files->paths, files->count, values) &&
        (!one_family || fraction_varies(values, files->count)))
        return order_by_decimals(files, values, error);
    if (one_family) return false;
    FileList numbered = {.paths = files->paths + 1, .count = files->count - 1};
    const bool ok = numbering_check(&numbered, claimed, error);
    heap_free(&numbered.heap);
    return ok;
}
