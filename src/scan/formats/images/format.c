/* Image files as an input format: one file, a folder or a pattern. */
#include "scan/formats/format.h"
#include "scan/formats/images/image_stack.h"
#include "scan/formats/images/series.h"
#include "scan/formats/images/subfolders.h"

/* Also folders, patterns and missing files, of which the listing says what is wrong. */
static bool recognises(const ScanBuilder *builder, const Location *location) {
    (void)builder;
    return !is_other_than_images(location->path);
}

static bool open_series(ScanBuilder *builder, const char *path, FrameKind kind, StoredFrames *frames, Error *error) {
    FileList files = {0};
    const bool found = file_list_read(path, &files, error);
    if (kind == FRAMES_VIEWS && files.count == 0) subfolders_offer(path, &builder->sorting, error);
    const bool listed =
        found && (kind == FRAMES_VIEWS ? series_choose_views(builder->input, &files, &builder->sorting, error)
                                       : series_choose_references(path, kind, &files, error));
    *frames = (StoredFrames){.pages = true, .where = kind == FRAMES_VIEWS ? "" : path};
    if (listed) frames->stack = builder_keep_stack(builder, image_stack_open(path, &files, builder->pool, error));
    file_list_release(&files);
    return frames->stack != NULL;
}

static bool add_views(ScanBuilder *builder, Error *error) {
    const InputSettings *input = builder->input;
    const char *key = input->entry[0] ? "entry" : input->data[0] ? "data" : input->image_key[0] ? "image_key" : NULL;
    StoredFrames views;
    if (!open_series(builder, input->path, FRAMES_VIEWS, &views, error)) return false;
    const char *format = image_stack_plane(views.stack, 0)->file->format->name;
    builder_note(builder, "layout", "%s", format);
    if (key)
        return FAIL(error, STATUS_USAGE, "input.%s is a path in an HDF5 file, but %s is %s; remove the key", key,
                    input->path, format);
    return builder_set_shape(builder, &views, error) && builder_add_views(builder, &views, error);
}

static bool add_named(ScanBuilder *builder, FrameKind kind, const Location *location, Error *error) {
    StoredFrames frames;
    return open_series(builder, location->path, kind, &frames, error) &&
           builder_add_references(builder, kind, &frames, error);
}

const ScanFormat IMAGES_SCAN_FORMAT = {.recognises = recognises, .add_views = add_views, .add_named = add_named};
