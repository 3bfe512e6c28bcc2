#include "scan/formats/hdf5/file.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/io.h"
#include "scan/formats/hdf5/storage.h"
#include "scan/formats/hdf5/values.h"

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

static bool open_dataset(ScanBuilder *builder, hid_t root, const char *path, StoredFrames *frames, Error *error) {
    Dataset dataset;
    if (dataset_open(root, path, 0, &dataset, error) &&
        (read_axes(&dataset, &frames->order, error) || builder->input->order != ORDER_AUTO))
        frames->stack = builder_keep_stack(builder, dataset_stack(&dataset, true, error));
    dataset_close(&dataset);
    return frames->stack != NULL;
}

/* `path` is a data set, or an entry whose layout gathers its frames. Only that gives `frames->kinds`. */
static bool open_frames(ScanBuilder *builder, hid_t root, const char *path, FrameKind kind, StoredFrames *frames,
                        Error *error) {
    *frames = (StoredFrames){.where = path};
    const hid_t object = h5_open(root, path, error);
    const Layout *layout = object >= 0 && H5Iget_type(object) == H5I_GROUP ? layout_of_group(object, "") : NULL;
    const bool ok = layout && layout->gather ? layout->gather(builder, object, kind == FRAMES_VIEWS, frames, error)
                                             : open_dataset(builder, root, path, frames, error);
    h5_close(object);
    return ok;
}

/* The path of an image key in the same group as the frames, if there is one. */
static bool find_key_beside(hid_t root, const char *data_path, char path[MAX_PATH_BYTES]) {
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

/* Reads an image key with one number for each of the stack's frames.   */
static uint8_t *read_kinds(const ScanBuilder *builder, hid_t root, const char *path, const Stack *stack, int frames,
                           Error *error) {
    Numbers keys;
    if (!h5_read_numbers(root, path, &keys, error)) return NULL;
    const H5Text file = h5_file_name(root);
    uint8_t *kinds = keys.count == frames ? builder_allocate(builder, frames, 1, error) : NULL;
    if (keys.count != frames)
        error_set(error, STATUS_INPUT,
                  "%s:%s has %d keys, but %s holds %d frames; the scan is incomplete, or input.image_key must name "
                  "another data set",
                  file.text, path, keys.count, stack->name, frames);
    if (kinds && !translate_keys(file.text, path, &keys, kinds, error)) kinds = NULL;
    free(keys.values);
    return kinds;
}

/* A key's path starts at the entry if it has no slash in front and exists there, else at the root. */
static bool key_path(const ScanBuilder *builder, const char *value, char path[MAX_PATH_BYTES], Error *error) {
    const ScanFile *file = builder->file;
    const char *starts[] = {builder->input->entry, file->entry.path};
    for (int i = 0; i < COUNT_OF(starts) && value[0] != '/'; i++)
        if (path_format(path, error, "%s/%s", starts[i], value) && h5_has(file->root, path)) return true;
    return path_format(path, error, "%s%s", value[0] == '/' ? "" : "/", value);
}

static bool find_image_key(ScanBuilder *builder, const Stack *stack, const char *data_path, Error *error) {
    const ScanFile *file = builder->file;
    char path[MAX_PATH_BYTES];
    if (builder->input->image_key[0]) {
        if (!key_path(builder, builder->input->image_key, path, error)) return false;
    } else if (!entry_find(&file->entry, file->root, PART_IMAGE_KEY, path) &&
               !find_key_beside(file->root, data_path, path)) {
        return true;
    }
    builder->kinds = read_kinds(builder, file->root, path, stack, builder->stored_frames, error);
    if (!builder->kinds) return false;
    int unused = 0;
    for (int i = 0; i < builder->stored_frames; i++) unused += builder->kinds[i] == FRAME_UNUSED;
    if (unused)
        builder_note(builder, "image key", "%s, which leaves out %d invalid or alignment frames", path, unused);
    else
        builder_note(builder, "image key", "%s", path);
    return true;
}

bool hdf5_add_views(ScanBuilder *builder, ScanFile *file, Error *error) {
    const InputSettings *input = builder->input;
    static const char usual_volume[] = "/entry/data/data";
    const bool usual =
        input->values == VALUES_VOLUME && !input->data[0] && !input->entry[0] && h5_has(file->root, usual_volume);
    const char *data = usual ? usual_volume : input->data, *needed_key = NULL;
    char *path = file->views_path;
    if (!entry_choose(file->root, input->entry, data, &file->entry, &needed_key, error)) {
        if (needed_key) builder_need(builder, needed_key, error);
        return false;
    }
    const Entry *entry = &file->entry;
    if (entry->layout)
        builder_note(builder, "layout", "%s at %s", entry->layout->name, entry->path[0] ? entry->path : "/");
    else
        builder_note(builder, "layout", "HDF5, as the keys describe it");
    if (data[0] && !key_path(builder, data, path, error)) return false;
    if (!data[0] && !entry_find(entry, file->root, PART_DATA, path) && !entry_place(entry, PART_DATA, 0, path))
        memcpy(path, entry->path, sizeof file->views_path);
    StoredFrames views;
    if (!open_frames(builder, file->root, path, FRAMES_VIEWS, &views, error)) return false;
    if (views.kinds && input->order == ORDER_SINOGRAMS)
        return FAIL(error, STATUS_USAGE, "%s holds projections; remove input.order = sinograms", views.stack->name);
    builder->kinds = (uint8_t *)views.kinds;
    return builder_set_shape(builder, &views, error) && find_image_key(builder, views.stack, path, error) &&
           builder_add_views(builder, &views, error);
}

/* Of a stack with an image key, takes the frames of that kind; all of them, if their keys are all alike. */
bool hdf5_add_named(ScanBuilder *builder, FrameKind kind, hid_t root, const char *data_path, Error *error) {
    StoredFrames frames;
    if (!open_frames(builder, root, data_path, kind, &frames, error)) return false;
    char path[MAX_PATH_BYTES];
    uint8_t *kinds = NULL;
    const int count = frames.stack->planes;
    if (count > 0 && find_key_beside(root, data_path, path)) {
        kinds = read_kinds(builder, root, path, frames.stack, count, error);
        if (!kinds) return false;
    }
    if (kinds && memcmp(kinds, kinds + 1, (size_t)count - 1) != 0) frames.kinds = kinds;
    frames.where = frames.stack->name;
    return builder_add_references(builder, kind, &frames, error);
}

/* Whether every plane is blank or unwritten. */
static bool is_blank(const ScanBuilder *builder, const Stack *stack, bool *blank, Error *error) {
    *blank = true;
    for (int plane = 0; *blank && plane < stack->planes && stack->lines > 0 && stack->columns > 0; plane++) {
        Error unwritten;
        if (stack_check_plane(stack, plane, &unwritten) &&
            !stack_plane_is_blank(stack, plane, &builder->scan->sources->decoders, blank, error))
            return false;
    }
    return true;
}

/* Acquisition programs write one frame of zeros, or an empty data set, where none was taken. */
bool hdf5_add_own(ScanBuilder *builder, FrameKind kind, bool late, Error *error) {
    static const Part parts[FRAME_KINDS][2] = {
        [FRAMES_FLATS] = {PART_FLATS, PART_FLATS_AFTER}, [FRAMES_DARKS] = {PART_DARKS, PART_DARKS_AFTER}};
    const ScanFile *file = builder->file;
    char path[MAX_PATH_BYTES];
    if (!entry_find(&file->entry, file->root, parts[kind][late], path)) return true;
    StoredFrames frames;
    if (!open_frames(builder, file->root, path, kind, &frames, error)) return false;
    const Stack *stack = frames.stack;
    const bool lines_are_frames = builder->scan->order == ORDER_SINOGRAMS && stack->planes == builder->scan->rows;
    bool placeholder = false;
    if ((lines_are_frames ? stack->lines : stack->planes) <= 1 && !is_blank(builder, stack, &placeholder, error))
        return false;
    if (!placeholder) return builder_add_references(builder, kind, &frames, error);
    builder_note(builder, frame_kind_name(kind), "%s is a placeholder with no signal, and is ignored", path);
    return true;
}
