#include "volume/trials.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "volume/formats/tiff.h"
#include "volume/inputs.h"
#include "volume/trials/page.h"
#include "volume/trials/sheet.h"
#include "volume/trials/verdict.h"

/* A part of the description in each TIFF that recon writes. A program that saves the image again writes its own. */
#define SLICE_SIGNATURE "ImageJ=1.11a\nimages=1\nunit="

struct Trials {
    Folder folder;
    Units units;
    int added;
    Comparison comparison;
};

static FileName slice_name(const Sweep *sweep, int trial) {
    FileName name;
    snprintf(name.text, sizeof name.text, "%.256s.tif", sweep->trials[trial].name);
    return name;
}

static bool is_signed(const Folder *folder, const char *name, const char *signature) {
    char head[TIFF_HEADER_BYTES];
    int64_t size;
    Error unreadable;
    return folder_peek(folder, name, (Bytes){head, sizeof head}, &size, &unreadable) &&
           memmem(head, sizeof head, signature, strlen(signature));
}

static bool starts_with_key(const char *name) {
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        const size_t length = strlen(option_short_name(option));
        if (strncmp(name, option_short_name(option), length) == 0 && name[length] == '_') return true;
    }
    return false;
}

static bool is_from_a_sweep(const char *name, const void *folder) {
    if (name_is_whole_or_partial(name, SHEET_NAME)) return true;
    if (name_is_whole_or_partial(name, PAGE_NAME))
        return name_ends_with(name, PARTIAL_ENDING) || is_signed(folder, name, REPORT_SIGNATURE);
    return starts_with_key(name) && (name_ends_with(name, ".tif" PARTIAL_ENDING) ||
                                     (name_ends_with(name, ".tif") && is_signed(folder, name, SLICE_SIGNATURE)));
}

/* Any TIFF counts, since a pattern that matches one of the user's may match the slices too. */
static bool is_unsafe_input(const char *name, const void *folder) {
    return name_ends_with(name, ".tif") || is_from_a_sweep(name, folder);
}

static bool check_names_are_free(const Folder *folder, const Sweep *sweep, Error *error) {
    for (int trial = 0; trial < sweep->count; trial++) {
        const FileName name = slice_name(sweep, trial);
        if (folder_has(folder, name.text) && !is_from_a_sweep(name.text, folder))
            return FAIL(error, STATUS_USAGE,
                        "the sweep would replace %s/%s, which is not as recon wrote it; move that file, or set "
                        "output.path",
                        folder->path, name.text);
    }
    return true;
}

Trials *trials_open(const Settings *settings, const Sweep *sweep, Error *error) {
    Trials *trials = allocate(1, sizeof *trials, error);
    if (!trials) return NULL;
    Folder *folder = &trials->folder;
    *folder = (Folder){.handle = -1, .sync = settings->output.sync};
    trials->units = output_units(&settings->output);
    if (comparison_create(&trials->comparison, sweep, error) &&
        path_format(folder->path, error, "%s_try", settings->output.path) && folder_open(folder, error) &&
        folder_check_writable(folder, error) &&
        inputs_check_apart(settings, folder, is_unsafe_input, folder, NULL, error) &&
        check_names_are_free(folder, sweep, error))
        return trials;
    trials_close(trials);
    return NULL;
}

bool trials_add(Trials *trials, const TrialSlice *slice, const void *voxels, Error *error) {
    Folder *folder = &trials->folder;
    if (trials->added == 0 &&
        !(folder_create(folder, error) && folder_remove_matching(folder, is_from_a_sweep, folder, error)))
        return false;
    const Volume volume = {.type = slice->type, .shape = slice->shape, .units = trials->units, .range = {NAN, NAN}};
    TiffHeader header;
    tiff_slice_header(&volume, -1, &header);
    const FileName name = slice_name(trials->comparison.sweep, trials->added);
    trials->comparison.trials[trials->added++].slice = *slice;
    return folder_put_both(folder, name.text, (Bytes){&header, sizeof header},
                           (Bytes){(void *)voxels, volume_slice_bytes(&volume)}, error);
}

static bool read_slice(void *context, int trial, const Thumbnail *whole, Error *error) {
    const Trials *trials = context;
    const VoxelType type = trials->comparison.trials[trial].slice.type;
    const FileName name = slice_name(trials->comparison.sweep, trial);
    const int64_t row_bytes = (int64_t)whole->width * voxel_bytes(type);
    int64_t size = 0;
    Bytes file = {.size = TIFF_HEADER_BYTES + whole->height * row_bytes};
    file.data = allocate(file.size, 1, error);
    const bool ok = file.data && folder_peek(&trials->folder, name.text, file, &size, error) &&
                    (size == file.size || FAIL(error, STATUS_FAILED, "%s/%s changed during the sweep; run it again",
                                               trials->folder.path, name.text));
    for (int64_t y = 0; ok && y < whole->height; y++)
        sample_row((char *)file.data + TIFF_HEADER_BYTES + y * row_bytes, type, whole->width,
                   whole->values + y * whole->width, whole->width);
    free(file.data);
    return ok;
}

bool trials_finish(Trials *trials, FILE *stream, Error *error) {
    Comparison *comparison = &trials->comparison;
    const Folder *folder = &trials->folder;
    if (!comparison_measure(comparison, sheet_sizes(comparison->sweep), read_slice, trials, error)) return false;
    verdict_mark_best(comparison);
    const bool has_page = !folder_has(folder, PAGE_NAME); /* an earlier sweep's is gone by now */
    if (!has_page) log_warning("%s/" PAGE_NAME " is not recon's, so the sweep has no page", folder->path);
    if (!sheet_save(comparison, folder, error) || (has_page && !page_save(comparison, folder, error))) return false;
    log_info("compare the slices in %s/%s", folder->path, has_page ? PAGE_NAME " or " SHEET_NAME : SHEET_NAME);
    if (stream) verdict_print_scores(stream, comparison);
    return true;
}

void trials_close(Trials *trials) {
    if (!trials) return;
    folder_close(&trials->folder);
    heap_free(&trials->comparison.heap);
    free(trials);
}
