#include "scan/formats/images/frames.h"

#include <math.h>

#include "base/io.h"
#include "scan/formats/esrf/names.h"
#include "scan/formats/images/image_stack.h"
#include "scan/formats/images/names.h"

static const double LEAST_TURN_DEG = 10; /* the reading of a motor at rest may jitter */

bool images_add_views(ScanBuilder *builder, const FileList *files, const char *layout, Error *error) {
    const InputSettings *input = builder->input;
    const char *key = input->entry[0] ? "entry" : input->data[0] ? "data" : input->image_key[0] ? "image_key" : NULL;
    const StoredFrames views = {
        .stack = builder_keep_stack(builder, image_stack_open(input->path, files, builder->pool, error)),
        .order = layout ? ORDER_PROJECTIONS : ORDER_AUTO,
        .pages = true,
        .where = ""};
    if (!views.stack) return false;
    const Image *first = image_stack_plane(views.stack, 0);
    const char *format = first->file->format->name;
    builder_note(builder, "layout", "%s", layout ? layout : format);
    if (key)
        return FAIL(error, STATUS_USAGE, "input.%s is a path in an HDF5 file, but %s is %s; remove the key", key,
                    input->path, format);
    if (first->bottom_up) builder->scan->stated.rows_flipped = (Statement){first->bottom_up, 1};
    return builder_set_shape(builder, &views, error) && builder_add_views(builder, &views, error);
}

static int64_t file_number(const Stack *stack, int plane) {
    const char *path = image_stack_plane(stack, plane)->file->file.path;
    NameNumber number;
    int64_t last = 0;
    for (int field = 0; name_number(path, field, &number); field++) last = number.value;
    return last;
}

/* A flat's place is a file number, of which the views may have only some. Digits before the last four belong to the
 * scan's name. Views that are not numbered files count from 0. */
static bool place_flats(ScanBuilder *builder, const Stack *flats, Error *error) {
    const FrameSubset *views = views_of(builder->scan);
    const bool images = is_image_stack(views->stack) && !views->sinograms && views->count > 1;
    const int64_t start = images ? file_number(views->stack, 0) : 0;
    const int64_t step = images ? (file_number(views->stack, views->count - 1) - start) / (views->count - 1) : 0;
    builder->flat_places = builder_allocate(builder, flats->planes, sizeof *builder->flat_places, error);
    for (int i = 0; builder->flat_places && i < flats->planes; i++) {
        const int place = esrf_flat_name(image_stack_plane(flats, i)->file->file.path).place;
        const double before = step > 0 ? ceil((double)(place - start % 10000) / (double)step) : place;
        builder->flat_places[i] = clamp_int((int)before, 0, views->count);
    }
    return builder->flat_places != NULL;
}

bool images_add_references(ScanBuilder *builder, FrameKind kind, const char *where, FileList *files, int summed,
                           Error *error) {
    const bool placed = kind == FRAMES_FLATS && esrf_sort_flats(files);
    Stack *stack = image_stack_open(where, files, builder->pool, error);
    if (!builder_keep_stack(builder, stack)) return false;
    if (summed > 1) image_stack_divide(stack, summed);
    return builder_add_references(builder, kind, &(StoredFrames){.stack = stack, .pages = true, .where = where},
                                  error) &&
           (!placed || builder->scan->frames[kind].count != stack->planes || place_flats(builder, stack, error));
}

static bool read_motor(const Stack *stack, int motor, double *angles_deg) {
    double farthest = 0;
    for (int i = 0; i < stack->planes; i++) {
        const double *stated = image_stack_plane(stack, i)->angles_deg;
        angles_deg[i] = stated ? stated[motor] : NAN;
        if (isnan(angles_deg[i]) || (i > 0 && angles_deg[i] == angles_deg[i - 1])) return false;
        farthest = fmax(farthest, fabs(remainder(angles_deg[i] - angles_deg[0], 360)));
    }
    return farthest >= LEAST_TURN_DEG;
}

const char *images_read_angles(const Scan *scan, double *angles_deg) {
    const FrameSubset *views = views_of(scan);
    for (int motor = 0; !views->sinograms && motor < ROTATION_MOTORS; motor++)
        if (read_motor(views->stack, motor, angles_deg))
            return image_stack_plane(views->stack, 0)->file->format->motors[motor];
    return NULL;
}

bool images_list_angles(ScanBuilder *builder, AngleList *list, Error *error) {
    *list = (AngleList){.count = builder->scan->frames[FRAMES_VIEWS].count, .unit = "degrees"};
    list->values = allocate(list->count, sizeof *list->values, error);
    if (!list->values) return false;
    const char *motor = images_read_angles(builder->scan, list->values);
    if (motor) return path_format(list->source, error, "the motor %s in the headers", motor);
    free(list->values);
    list->values = NULL;
    return true;
}
