/* Finds the views: the container, the layout, the order and the image key. */
#include <string.h>

#include "base/io.h"
#include "scan/survey.h"

/* A key's path starts at the entry if it has no slash in front and exists there, else at the root. */
static bool key_path(const Survey *survey, const char *value, char path[MAX_PATH_BYTES], Error *error) {
    const char *starts[] = {survey->input->entry, survey->entry.path};
    for (int i = 0; i < COUNT_OF(starts) && value[0] != '/'; i++)
        if (path_format(path, error, "%s/%s", starts[i], value) && h5_has(survey->root, path)) return true;
    return path_format(path, error, "%s%s", value[0] == '/' ? "" : "/", value);
}

static bool open_hdf5_views(Survey *survey, Opened *opened, char path[MAX_PATH_BYTES], Error *error) {
    const InputSettings *input = survey->input;
    survey->root = h5_open_root(input->path, error);
    if (survey->root < 0) return false;
    const char *needed_key = NULL;
    if (!entry_choose(survey->root, input->entry, input->data, &survey->entry, &needed_key, error)) {
        if (needed_key) survey_need(survey, needed_key, error);
        return false;
    }
    const Entry *entry = &survey->entry;
    if (entry->layout)
        survey_note(survey, "layout", "%s at %s", entry->layout->name, entry->path[0] ? entry->path : "/");
    else
        survey_note(survey, "layout", "HDF5, as the keys describe it");
    if (input->data[0] && !key_path(survey, input->data, path, error)) return false;
    if (!input->data[0] && !entry_find(entry, survey->root, PART_DATA, path)) entry_place(entry, PART_DATA, 0, path);
    return survey_open_dataset(survey, survey->root, path, opened, error);
}

static bool open_tiff_views(Survey *survey, Opened *opened, Error *error) {
    const InputSettings *input = survey->input;
    const char *key = input->entry[0] ? "entry" : input->data[0] ? "data" : input->image_key[0] ? "image_key" : NULL;
    if (!survey_open_tiff(survey, input->path, FRAMES_VIEWS, opened, error)) return false;
    survey_note(survey, "layout", "TIFF");
    return !key || FAIL(error, STATUS_USAGE, "input.%s is a path in an HDF5 file, but %s is TIFF; remove the key", key,
                        input->path);
}

static bool find_image_key(Survey *survey, const Stack *stack, const char *data_path, Error *error) {
    char path[MAX_PATH_BYTES];
    if (survey->input->image_key[0]) {
        if (!key_path(survey, survey->input->image_key, path, error)) return false;
    } else if (!entry_find(&survey->entry, survey->root, PART_IMAGE_KEY, path) &&
               !survey_key_beside(survey->root, data_path, path)) {
        return true;
    }
    survey->kinds = survey_read_kinds(survey->root, path, stack, survey->stored_frames, error);
    if (!survey->kinds) return false;
    int unused = 0;
    for (int i = 0; i < survey->stored_frames; i++) unused += survey->kinds[i] == FRAME_UNUSED;
    if (unused)
        survey_note(survey, "image key", "%s, which leaves out %d invalid or alignment frames", path, unused);
    else
        survey_note(survey, "image key", "%s", path);
    return true;
}

static const char *settle_order(Survey *survey, const Opened *opened) {
    Order *order = &survey->scan->order;
    *order = survey->input->order != ORDER_AUTO ? survey->input->order : opened->order;
    if (*order != ORDER_AUTO) return *order == ORDER_SINOGRAMS ? ", stored as sinograms" : "";
    *order = opened->stack->planes == 1 ? ORDER_SINOGRAMS : ORDER_PROJECTIONS;
    return *order == ORDER_SINOGRAMS ? ", a lone image taken as one sinogram" : "";
}

bool survey_views(Survey *survey, Error *error) {
    Scan *scan = survey->scan;
    const char *file = survey->input->path;
    const bool hdf5 = is_other_than_tiff(file) && !file[tiff_stem_length(file)];
    char path[MAX_PATH_BYTES] = "";
    Opened opened;
    if (!(hdf5 ? open_hdf5_views(survey, &opened, path, error) : open_tiff_views(survey, &opened, error))) return false;
    const Stack *stack = opened.stack;
    if (stack->planes == 0 || stack->lines == 0 || stack->columns == 0)
        return FAIL(error, STATUS_INPUT, "%s is empty (%d x %d x %d); the scan wrote no frames", stack->name,
                    stack->planes, stack->lines, stack->columns);
    const char *order = settle_order(survey, &opened);
    const bool sinograms = scan->order == ORDER_SINOGRAMS;
    scan->rows = sinograms ? stack->planes : stack->lines;
    scan->columns = stack->columns;
    survey->stored_frames = sinograms ? stack->lines : stack->planes;
    if ((hdf5 && !find_image_key(survey, stack, path, error)) ||
        !survey_add_run(survey, FRAMES_VIEWS, stack, sinograms, survey->kinds, error))
        return false;
    const int views = scan->frames[FRAMES_VIEWS].count;
    survey_note(survey, "views", "%d of %d row%s x %d columns%s%s%s (%s)", views, scan->rows, scan->rows > 1 ? "s" : "",
                scan->columns, hdf5 ? " at " : "", path, order, stack->storage);
    return views > 0 ||
           FAIL(error, STATUS_INPUT, "%s has no frame keyed as a view; name the file with the views", stack->name);
}
