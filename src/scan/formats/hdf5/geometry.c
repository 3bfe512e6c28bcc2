/* What a NeXus scan states about flips, its source and its stage. */
#include <math.h>
#include <string.h>

#include "base/io.h"
#include "base/units.h"
#include "scan/formats/hdf5/file.h"
#include "scan/formats/hdf5/values.h"

static Statement state(const ScanBuilder *builder, const char *path, double value) {
    Error ignored;
    char *place = builder_allocate(builder, 1, strlen(path) + 1, &ignored);
    return (Statement){.place = place ? memcpy(place, path, strlen(path) + 1) : "the scan", .value = value};
}

/* On success there is at least one number, and the caller frees them. */
static bool read_list(hid_t root, const char *path, Numbers *numbers) {
    Error ignored;
    if (!h5_read_numbers(root, path, numbers, &ignored)) return false;
    if (numbers->count == 0) free(numbers->values);
    return numbers->count > 0;
}

static bool read_part(const ScanBuilder *builder, Part part, char path[MAX_PATH_BYTES], Numbers *numbers) {
    const ScanFile *file = builder->file;
    return entry_find(&file->entry, file->root, part, path) && read_list(file->root, path, numbers);
}

static void read_flag(const ScanBuilder *builder, Part part, Statement *flipped) {
    char path[MAX_PATH_BYTES];
    Numbers numbers;
    if (!read_part(builder, part, path, &numbers)) return;
    if (fabs(numbers.values[0]) > 0) *flipped = state(builder, path, 1);
    free(numbers.values);
}

static void read_source(const ScanBuilder *builder, Statement *distance) {
    char path[MAX_PATH_BYTES];
    Numbers numbers;
    if (!read_part(builder, PART_SOURCE_DISTANCE, path, &numbers)) return;
    const double um = fabs(numbers.values[0]) * length_unit_um(numbers.unit.text);
    if (um > 0) *distance = state(builder, path, um);
    free(numbers.values);
}

/* The stage is logged for every frame or for every view. Positions with no known unit are taken as millimetres. */
static void read_positions(const ScanBuilder *builder, int axis, StatedGeometry *stated) {
    char path[MAX_PATH_BYTES];
    Numbers numbers;
    Error ignored;
    if (!read_part(builder, (Part)(PART_SAMPLE_X + axis), path, &numbers)) return;
    const FrameSubset *views = views_of(builder->scan);
    const bool per_frame = numbers.count == builder->stored_frames;
    const double unit = length_unit_um(numbers.unit.text);
    double *um = stated->positions_um[axis] = per_frame || numbers.count == views->count
                                                  ? builder_allocate(builder, views->count, sizeof *um, &ignored)
                                                  : NULL;
    for (int view = 0; um && view < views->count; view++)
        um[view] = numbers.values[per_frame ? views->indices[view] : view] * (isnan(unit) ? 1e3 : unit);
    if (um) stated->position_places[axis] = state(builder, path, 0).place;
    free(numbers.values);
}

typedef struct {
    const ScanBuilder *builder;
    const char *path;
    int vertical, beam; /* axes: 0 is x */
} Transformations;

/* A second flip undoes the first. */
static void flip(const ScanBuilder *builder, const char *path, Statement *flipped) {
    *flipped = flipped->place ? (Statement){0} : state(builder, path, 1);
}

/* Half a turn about one axis reverses the other two. */
static void add_rotation(const Transformations *all, const char *path, const double vector[3], double degrees) {
    StatedGeometry *stated = &all->builder->scan->stated;
    int axis = 0;
    for (int i = 1; i < 3; i++)
        if (fabs(vector[i]) > fabs(vector[axis])) axis = i;
    const bool half_turn = fabs(remainder(degrees, 360)) > 90;
    if (half_turn && (axis == all->vertical || axis == all->beam)) flip(all->builder, path, &stated->columns_flipped);
    if (half_turn && axis != all->vertical) flip(all->builder, path, &stated->rows_flipped);
    const double rest = remainder(degrees, 180);
    if (axis == all->beam && fabs(rest) > 0)
        stated->detector_turn_deg = state(all->builder, path, stated->detector_turn_deg.value + rest);
}

static herr_t read_transformation(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    (void)link;
    const Transformations *all = context;
    Error ignored;
    char path[MAX_PATH_BYTES];
    double vector[3];
    Numbers angle;
    const hid_t dataset = h5_open_dataset(group, name, &ignored);
    if (dataset >= 0 && strcmp(h5_attribute_text(dataset, "transformation_type").text, "rotation") == 0 &&
        h5_attribute_numbers(dataset, "vector", 3, vector) && path_format(path, &ignored, "%s/%s", all->path, name) &&
        read_list(group, name, &angle)) {
        add_rotation(all, path, vector, angle.values[0] * (strcasestr(angle.unit.text, "rad") ? 180 / M_PI : 1));
        free(angle.values);
    }
    h5_close(dataset);
    return 0;
}

/* From version 3 on, the nxtomo package marks its entries as McStas: y is up, and the beam runs along z. Before, z was
 * up and the beam ran along x. */
static void read_transformations(const ScanBuilder *builder) {
    const ScanFile *file = builder->file;
    Error ignored;
    char path[MAX_PATH_BYTES];
    if (!entry_find(&file->entry, file->root, PART_DETECTOR_TRANSFORMATIONS, path)) return;
    const hid_t entry = h5_open(file->root, file->entry.path, &ignored), group = h5_open(file->root, path, &ignored);
    const bool mcstas = strcmp(h5_attribute_text(entry, "NeXus_Coordinate_System").text, "McStas") == 0;
    Transformations all = {.builder = builder, .path = path, .vertical = mcstas ? 1 : 2, .beam = mcstas ? 2 : 0};
    H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, read_transformation, &all);
    h5_close(group);
    h5_close(entry);
}

void hdf5_read_stated_geometry(ScanBuilder *builder) {
    StatedGeometry *stated = &builder->scan->stated;
    read_transformations(builder);
    read_flag(builder, PART_COLUMNS_FLIPPED, &stated->columns_flipped);
    read_flag(builder, PART_ROWS_FLIPPED, &stated->rows_flipped);
    read_source(builder, &stated->source_distance_um);
    for (int axis = 0; axis < 3; axis++) read_positions(builder, axis, stated);
}
