#include "scan/formats/hdf5/file.h"

#include <math.h>
#include <string.h>

#include "base/io.h"
#include "base/units.h"
#include "scan/formats/hdf5/values.h"

bool hdf5_read_angles(hid_t root, const char *path, AngleList *list, Error *error) {
    Numbers numbers;
    if (!path_format(list->source, error, "%s:%s", h5_file_name(root).text, path) ||
        !h5_read_numbers(root, path, &numbers, error))
        return false;
    list->values = numbers.values;
    list->count = numbers.count;
    memcpy(list->unit, numbers.unit.text, sizeof list->unit);
    return true;
}

/* NAN unless the part is a single number. */
static double read_setting(const ScanFile *file, Part part, Label *unit, char path[MAX_PATH_BYTES]) {
    Numbers numbers;
    Error ignored;
    if (!entry_find(&file->entry, file->root, part, path) || !h5_read_numbers(file->root, path, &numbers, &ignored))
        return NAN;
    const double value = numbers.count == 1 ? numbers.values[0] : NAN;
    if (unit) *unit = numbers.unit;
    free(numbers.values);
    return value;
}

/* From the start and step that were asked of the motor. Leaves the list empty if the scan has none. */
static bool read_planned(const ScanBuilder *builder, AngleList *list, Error *error) {
    const ScanFile *file = builder->file;
    Label unit = {""};
    char path[MAX_PATH_BYTES], count_path[MAX_PATH_BYTES];
    const int views = builder->scan->frames[FRAMES_VIEWS].count;
    const double count = read_setting(file, PART_ANGLE_COUNT, NULL, count_path),
                 start = read_setting(file, PART_ANGLE_START, NULL, path);
    const double step = read_setting(file, PART_ANGLE_STEP, &unit, path);
    if (!isfinite(start) || !isfinite(step)) return true;
    if (isfinite(count) && count != views)
        return FAIL(error, STATUS_INPUT,
                    "%s has no list of angles, and %s states %.0f angles where it holds %d views; frames were lost, so "
                    "give their angles with input.angles or input.angle_step_deg",
                    builder->input->path, count_path, count, views);
    list->values = allocate(views, sizeof *list->values, error);
    if (!list->values) return false;
    list->count = views;
    for (int i = 0; i < views; i++) list->values[i] = start + i * step;
    memcpy(list->unit, unit.text, sizeof list->unit);
    snprintf(list->origin, sizeof list->origin, "the planned start and step, since the scan lists no angles");
    return path_format(list->source, error, "%s:%s", builder->input->path, path);
}

bool hdf5_read_own_angles(ScanBuilder *builder, AngleList *list, Error *error) {
    const ScanFile *file = builder->file;
    if (entry_find(&file->entry, file->root, PART_ANGLES, list->origin))
        return hdf5_read_angles(file->root, list->origin, list, error);
    if (!file->entry.layout || !file->entry.layout->read_angles) return read_planned(builder, list, error);
    const hid_t entry = h5_open(file->root, file->entry.path, error);
    const bool ok = entry >= 0 && file->entry.layout->read_angles(builder, entry, list, error);
    h5_close(entry);
    return ok;
}

typedef struct {
    Part part;
    const char *label, *key, *unit_name;
    double (*unit_size)(const char *name);
} Quantity;

static const Quantity PIXEL_SIZE = {
    .part = PART_PIXEL_SIZE, .label = "pixel", .key = "pixel_size_um", .unit_name = "um", .unit_size = length_unit_um};
static const Quantity ENERGY = {
    .part = PART_ENERGY, .label = "energy", .key = "energy_kev", .unit_name = "keV", .unit_size = energy_unit_kev};
static const Quantity DISTANCE = {.part = PART_DISTANCE,
                                  .label = "distance",
                                  .key = "propagation_distance_mm",
                                  .unit_name = "mm",
                                  .unit_size = length_unit_um};

/* Some sites log a value for every frame. NAN unless it is positive, and steady within 1%. */
static double steady_value(const Numbers *numbers) {
    const double value = numbers->count > 0 ? numbers->values[numbers->count / 2] : NAN;
    for (int i = 0; i < numbers->count; i++)
        if (!(fabs(numbers->values[i] - value) <= 0.01 * value)) return NAN;
    return value > 0 ? value : NAN;
}

/* At one of the part's places, or NAN. */
static double read_quantity(const ScanFile *file, Part part, const char *path, Label *unit) {
    Error ignored;
    const char *name = last_component(path);
    if (name[0] == '@') {
        const hid_t entry = h5_open(file->root, file->entry.path, &ignored);
        double value = h5_attribute_number(entry, name + 1);
        h5_close(entry);
        snprintf(unit->text, sizeof unit->text, "%s", file->entry.layout->attribute_units[part]);
        return steady_value(&(Numbers){.values = &value, .count = 1});
    }
    Numbers numbers;
    if (!h5_read_numbers(file->root, path, &numbers, &ignored)) return NAN;
    const double value = steady_value(&numbers);
    *unit = numbers.unit;
    free(numbers.values);
    return value;
}

/* Sites use different units at the same paths, so only a stated unit counts. `path` gets the place. */
static double find_quantity(ScanBuilder *builder, const Quantity *quantity, char path[MAX_PATH_BYTES]) {
    const ScanFile *file = builder->file;
    for (int i = 0; entry_place(&file->entry, quantity->part, i, path); i++) {
        Label unit;
        const double stated = read_quantity(file, quantity->part, path, &unit);
        if (isnan(stated)) continue;
        /* A value that only lacks its unit ends the search: later places mean something else, or are less exact. */
        const double value = stated * (quantity->unit_size(unit.text) / quantity->unit_size(quantity->unit_name));
        if (isfinite(value))
            builder_note(builder, quantity->label, "%.6g %s, from %s", value, quantity->unit_name, path);
        else
            builder_note(builder, quantity->label,
                         "not used: %s is %.6g, in no known unit; set geometry.%s if it is needed", path, stated,
                         quantity->key);
        return isfinite(value) ? value : NAN;
    }
    return NAN;
}

void hdf5_read_quantities(ScanBuilder *builder) {
    Scan *scan = builder->scan;
    char path[MAX_PATH_BYTES] = "";
    scan->pixel_size_um = find_quantity(builder, &PIXEL_SIZE, path);
    scan->pixel_is_at_detector = strstr(path, "/detector/x_pixel_size") != NULL;
    scan->energy_kev = find_quantity(builder, &ENERGY, path);
    scan->propagation_distance_mm = find_quantity(builder, &DISTANCE, path);
    hdf5_read_stated_geometry(builder);
}
