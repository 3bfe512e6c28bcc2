/* Image files as an input format: one file, a folder or a pattern. */
#include "scan/formats/format.h"

#include "scan/formats/images/frames.h"
#include "scan/formats/images/image_file.h"
#include "scan/formats/images/series.h"
#include "scan/formats/images/subfolders.h"
#include "scan/formats/tiff/description.h"

/* Also folders, patterns and missing files, of which the listing says what is wrong. */
static bool recognises(const ScanBuilder *builder, const Location *location) {
    (void)builder;
    return !is_other_than_images(location->path);
}

static bool add_views(ScanBuilder *builder, Error *error) {
    FileList files = {0};
    const bool found = file_list_read(builder->input->path, &files, error);
    if (files.count == 0) subfolders_offer(builder->input->path, &builder->sorting, error);
    const bool ok = found && series_choose_views(builder->input, &files, &builder->sorting, error) &&
                    images_add_views(builder, &files, NULL, error);
    file_list_release(&files);
    return ok;
}

static bool add_named(ScanBuilder *builder, FrameKind kind, const Location *location, Error *error) {
    FileList files = {0};
    const bool ok = file_list_read(location->path, &files, error) &&
                    series_choose_references(location->path, kind, &files, error) &&
                    images_add_references(builder, kind, location->path, &files, 1, error);
    file_list_release(&files);
    return ok;
}

const ScanFormat IMAGES_SCAN_FORMAT = {.recognises = recognises,
                                       .add_views = add_views,
                                       .add_named = add_named,
                                       .read_own_angles = images_list_angles,
                                       .read_calibration = tiff_read_calibration};
