/* From keys and paths to open stacks and runs of frames. */
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/io.h"
#include "scan/hdf5/dataset.h"
#include "scan/survey.h"
#include "scan/tiff/tiff_stack.h"

bool survey_locate(const Survey *survey, const Location *location, Place *place, Error *error) {
    *place = (Place){H5I_INVALID_HID, location->path};
    if (location->dataset[0])
        *place = (Place){h5_open_root(location->path, error), location->dataset};
    else if (survey->root >= 0 && h5_has(survey->root, location->path))
        place->root = h5_open(survey->root, "/", error);
    else if (survey->root >= 0 && access(location->path, F_OK) != 0 && !strpbrk(location->path, "*?["))
        return FAIL(error, STATUS_INPUT, "%s is neither a file nor a data set of %s; check the path", location->path,
                    survey->input->path);
    else
        return true;
    return place->root >= 0;
}

static bool names_angle(const char *axis) {
    return strncasecmp(axis, "theta", 5) == 0 || strcasestr(axis, "angle") || strncasecmp(axis, "rot", 3) == 0;
}

/* "theta:y:x" or "y:theta:x". */
static bool read_axes(const Dataset *dataset, Order *order, Error *error) {
    const Label axes = h5_attribute_text(dataset->id, "axes");
    Label words = axes;
    const char *names[4] = {NULL};
    int count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(words.text, ":, []'\"", &rest); word && count < 4;
         word = strtok_r(NULL, ":, []'\"", &rest))
        names[count++] = word;
    if (count != 3 || dataset->rank != 3) return true;
    if (names_angle(names[2]) || strcasecmp(names[2], "y") == 0)
        return FAIL(error, STATUS_INPUT,
                    "%s has the axes %s, but detector columns must come last; transpose it, or set input.order if the "
                    "label is wrong",
                    dataset->name.text, axes.text);
    *order = names_angle(names[0]) ? ORDER_PROJECTIONS : names_angle(names[1]) ? ORDER_SINOGRAMS : ORDER_AUTO;
    return true;
}

static bool adopt(Survey *survey, Stack *stack, Opened *opened) {
    ScanSources *sources = survey->scan->sources;
    if (stack) sources->stacks[sources->stack_count++] = stack;
    opened->stack = stack;
    return stack != NULL;
}

bool survey_open_dataset(Survey *survey, hid_t root, const char *path, Opened *opened, Error *error) {
    *opened = (Opened){NULL, ORDER_AUTO};
    Dataset dataset;
    const bool ok = dataset_open(root, path, 0, &dataset, error) &&
                    (read_axes(&dataset, &opened->order, error) || survey->input->order != ORDER_AUTO) &&
                    adopt(survey, dataset_stack(&dataset, true, error), opened);
    dataset_close(&dataset);
    return ok;
}

bool survey_open_tiff(Survey *survey, const char *path, FrameKind kind, Opened *opened, Error *error) {
    *opened = (Opened){NULL, ORDER_AUTO};
    FileList files;
    const bool ok = file_list_read(path, &files, error) &&
                    (kind == FRAMES_VIEWS ? series_choose_views(survey->input, &files, &survey->sorting, error)
                                          : series_choose_references(path, kind, &files, error)) &&
                    adopt(survey, tiff_stack_open(path, &files, survey->pool, error), opened);
    file_list_release(&files);
    return ok;
}

bool survey_key_beside(hid_t root, const char *data_path, char path[MAX_PATH_BYTES]) {
    static const char *const names[] = {"image_key_control", "image_key"};
    const int group_length = (int)(last_component(data_path) - data_path);
    Error ignored;
    for (int i = 0; i < COUNT_OF(names) && strcmp(data_path + group_length, "data") == 0; i++)
        if (path_format(path, &ignored, "%.*s%s", group_length, data_path, names[i]) && h5_has(root, path)) return true;
    return false;
}

static bool translate_keys(const char *file, const char *path, const Numbers *keys, uint8_t *kinds, Error *error) {
    for (int i = 0; i < keys->count; i++) {
        const double key = keys->values[i];
        if (!(key >= -1 && key <= 3) || key != floor(key))
            return FAIL(error, STATUS_INPUT,
                        "%s:%s gives frame %d the key %g, which is none of 0 (view), 1 (flat), 2 (dark), 3 (invalid) "
                        "and -1 (alignment); check input.image_key",
                        file, path, i, key);
        kinds[i] = key == 0 ? FRAMES_VIEWS : key == 1 ? FRAMES_FLATS : key == 2 ? FRAMES_DARKS : FRAME_UNUSED;
    }
    return true;
}

uint8_t *survey_read_kinds(hid_t root, const char *path, const Stack *stack, int frames, Error *error) {
    Numbers keys;
    if (!h5_read_numbers(root, path, &keys, error)) return NULL;
    const H5Text file = h5_file_name(root);
    uint8_t *kinds = keys.count == frames ? allocate(frames + 1, 1, error) : NULL;
    if (keys.count != frames)
        error_set(error, STATUS_INPUT,
                  "%s:%s has %d keys, but %s holds %d frames; the scan is incomplete, or input.image_key must name "
                  "another data set",
                  file.text, path, keys.count, stack->name, frames);
    if (kinds && !translate_keys(file.text, path, &keys, kinds, error)) {
        free(kinds);
        kinds = NULL;
    }
    free(keys.values);
    return kinds;
}

bool survey_add_run(Survey *survey, FrameKind kind, const Stack *stack, bool sinograms, const uint8_t *kinds,
                    Error *error) {
    Scan *scan = survey->scan;
    const int stored = sinograms ? stack->lines : stack->planes;
    FrameRun run = {stack, sinograms, allocate(stored + 1, sizeof *run.indices, error), 0};
    if (!run.indices) return false;
    for (int i = 0; i < stored; i++)
        if (!kinds || kinds[i] == kind) run.indices[run.count++] = i;
    if (run.count == 0) {
        free(run.indices);
        return true;
    }
    scan->sources->runs[kind][scan->sources->run_counts[kind]++] = run;
    FrameSet *set = &scan->frames[kind];
    set->count += run.count;
    if (stack->type > set->type) set->type = stack->type;
    const int together = min_int(sinograms ? stack->block_planes : stack->block_lines, scan->rows);
    set->rows_decoded_together = max_int(set->rows_decoded_together, together);
    scan->scratch_bytes_per_thread = max_int64(scan->scratch_bytes_per_thread, stack->scratch_bytes);
    return true;
}
