#include "scan/result.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/json.h"

#define RECORD_NAME "recon.json"

enum { NEWEST_RECORD_VERSION = 2 };

typedef struct {
    const char *format;
    const char *of_volume, *of_sinograms;
    const char *dataset;
} Files;

static const Files FILES[] = {
    {"tiff", "slice_*.tif", "sinogram_*.tif", ""},
    {"tiff-stack", "volume.tif", "sinograms.tif", ""},
    {"hdf5", "volume.h5", "sinograms.h5", "/entry/data/data"},
    {"hdf5-parts", "volume.h5", "sinograms.h5", "/entry/data/data"},
    {"raw", "volume.vol", "sinograms.vol", ""},
    {"zarr", "volume.ome.zarr", "sinograms.ome.zarr", ""},
};

static bool holds_sinograms(const Result *result) {
    return strcmp(text_or_empty(result->record, "content"), "sinograms") == 0;
}

static bool refuse_record(const Result *result, Error *error) {
    return FAIL(error, STATUS_INPUT,
                "%s/" RECORD_NAME " is damaged, or is from a newer recon, so what the files beside it hold is unknown; "
                "restore it, or use the recon that wrote it",
                result->folder);
}

/* Whether the name, which may be a pattern, is that of any result's voxels. */
static bool names_voxels(const char *name) {
    for (int i = 0; i < COUNT_OF(FILES); i++)
        if (fnmatch(FILES[i].of_volume, name, 0) == 0 || fnmatch(FILES[i].of_sinograms, name, 0) == 0) return true;
    return false;
}

static const Files *files_of(const json_t *record) {
    for (int i = 0; i < COUNT_OF(FILES); i++)
        if (strcmp(FILES[i].format, text_or_empty(record, "format")) == 0) return &FILES[i];
    return NULL;
}

static bool check_keys(const Result *result, Error *error) {
    const InputSettings *input = &result->input;
    if (!holds_sinograms(result))
        return input->values == VALUES_VOLUME ||
               FAIL(error, STATUS_USAGE,
                    "%s holds a volume, and no scan; to denoise, crop, bin or convert it, set input.values = volume",
                    result->folder);
    return ((input->values == VALUES_AUTO || input->values == VALUES_LINE_INTEGRALS) &&
            input->order != ORDER_PROJECTIONS) ||
           FAIL(error, STATUS_USAGE, "%s holds sinograms of line integrals; leave out input.values and input.order",
                result->folder);
}

static bool settle_keys(Result *result, const char *name, const char *dataset, Error *error) {
    InputSettings *input = &result->input;
    if ((result->whole && !path_format(input->path, error, "%s/%s", result->folder, name)) ||
        (!input->data[0] && !path_format(input->data, error, "%s", dataset)))
        return false;
    if (!holds_sinograms(result)) return true;
    input->values = VALUES_LINE_INTEGRALS;
    input->order = ORDER_SINOGRAMS;
    if (input->angles.path[0] || !isnan(input->angle_step_deg) || !isnan(input->angle_last_deg)) return true;
    input->angle_unit = ANGLE_UNIT_DEGREES;
    return path_format(input->angles.path, error, "%s/angles.txt", result->folder);
}

static bool use_record(Result *result, Error *error) {
    const InputSettings *input = &result->input;
    const Files *files = files_of(result->record);
    const char *name = !files ? "*" : holds_sinograms(result) ? files->of_sinograms : files->of_volume;
    const bool keys_say_scan = input->values == VALUES_AUTO ? input->flats.path[0] : input->values != VALUES_VOLUME;
    /* A scan may lie beside its result. */
    if ((keys_say_scan && !holds_sinograms(result)) ||
        (!result->whole && fnmatch(name, last_component(input->path), 0) != 0)) {
        result_close(result);
        return true;
    }
    const json_int_t version = json_integer_value(json_object_get(result->record, "format_version"));
    if (!files || version < 1 || version > NEWEST_RECORD_VERSION) return refuse_record(result, error);
    if (!json_is_true(json_object_get(result->record, "complete")))
        return FAIL(error, STATUS_INPUT, "%s is unfinished; wait for the run that writes it, or run that again",
                    result->folder);
    return check_keys(result, error) && settle_keys(result, name, files->dataset, error);
}

bool result_find(const InputSettings *given, Result *result, Error *error) {
    const char *path = given->path, *name = last_component(path);
    result->input = *given;
    if (given->values == VALUES_VOLUME) result->input.order = ORDER_SINOGRAMS;
    result->whole = path_is_folder(path) && !names_voxels(name);
    if (!result->whole && !names_voxels(name)) return true;
    char record[MAX_PATH_BYTES];
    const int length = result->whole ? (int)strlen(path) : max_int((int)(name - path) - 1, 0);
    if (!path_format(result->folder, error, "%.*s", length, path) ||
        !path_format(record, error, "%s/" RECORD_NAME, result->folder))
        return false;
    if (access(record, F_OK) != 0) return true;
    result->record = json_load_file(record, 0, NULL);
    return use_record(result, error);
}

void result_close(Result *result) {
    json_decref(result->record);
    result->record = NULL;
}

static bool check_shape(const Result *result, const Stack *stack, Error *error) {
    int planes, lines, columns;
    if (json_unpack(result->record, "{s:[iii]}", "shape", &planes, &lines, &columns) != 0)
        return refuse_record(result, error);
    const char *type = text_or_empty(result->record, "type");
    const char *found = number_type_name(number_type_of_pixel(stack->type));
    if ((planes == stack->planes || !result->whole) && lines == stack->lines && columns == stack->columns &&
        strcmp(type, found) == 0)
        return true;
    return FAIL(
        error, STATUS_INPUT,
        "%s holds %d x %d x %d of %s, but its " RECORD_NAME " states %d x %d x %d of %s; files were lost, added "
        "or changed, and running %s/recon.ini writes lost ones again",
        stack->name, stack->planes, stack->lines, stack->columns, found, planes, lines, columns, type, result->folder);
}

static bool has_all_slices(const Result *result, const Scan *scan) {
    return scan->rows == json_integer_value(json_array_get(json_object_get(result->record, "shape"), 0));
}

/* Degrees cannot hold every angle in radians to the last bit. So where an angle is the recorded one but for rounding,
 * it becomes that. */
static bool describe_sinograms(const Result *result, ScanBuilder *builder, Error *error) {
    const json_t *facts = json_object_get(result->record, "sinograms");
    const json_t *angles = json_object_get(facts, "angles_rad"), *shifts = json_object_get(facts, "shifts");
    Scan *scan = builder->scan;
    Origin *origin = &scan->origin;
    const size_t views = (size_t)scan->frames[FRAMES_VIEWS].count;
    if (json_array_size(angles) != views || (json_is_array(shifts) && json_array_size(shifts) != views))
        return refuse_record(result, error);
    double *own_shifts = builder_allocate(builder, (int)views, sizeof *own_shifts, error);
    if (!own_shifts) return false;
    for (size_t view = 0; view < views; view++) {
        const double exact = json_number_value(json_array_get(angles, view));
        if (fabs(scan->angles[view] - exact) <= 1e-15 * fabs(exact)) scan->angles[view] = exact;
        own_shifts[view] = json_number_value(json_array_get(shifts, view));
        if (fabs(own_shifts[view]) > MAX_COLUMNS) return refuse_record(result, error);
    }
    origin->shifts = json_is_array(shifts) ? own_shifts : NULL;
    origin->center = number_or(json_object_get(facts, "center"), NAN);
    origin->source_distance_mm = number_or(json_object_get(facts, "source_distance_mm"), NAN);
    origin->center_row = number_or(json_object_get(facts, "center_row"), NAN);
    origin->laminography_deg = number_or(json_object_get(facts, "laminography_deg"), NAN);
    if (origin->source_distance_mm <= 0 || fabs(origin->center_row) > 2 * MAX_ROWS ||
        fabs(origin->laminography_deg) > 60)
        return refuse_record(result, error);
    if (!isnan(origin->center_row) && !has_all_slices(result, scan))
        return FAIL(error, STATUS_INPUT,
                    "%s: in a cone beam or laminography a slice needs many sinograms, so give the "
                    "whole folder, and select with input.rows",
                    result->folder);
    origin->opaque_level = (float)number_or(json_object_get(facts, "opaque_level"), INFINITY);
    scan->pixel_size_um = number_or(json_object_get(facts, "pixel_size_um"), NAN);
    scan->energy_kev = number_or(json_object_get(facts, "energy_kev"), NAN);
    scan->propagation_distance_mm = number_or(json_object_get(facts, "propagation_distance_mm"), NAN);
    if (!isnan(origin->center))
        builder_note(builder, "centre", "%.2f%s, from " RECORD_NAME, origin->center,
                     origin->shifts ? ", with a shift for each view" : "");
    return true;
}

/* The record states the binning only where there is any, and the first release's only among its parameters. */
static bool read_numbering(const Result *result, Scan *scan) {
    json_t *record = result->record;
    Origin *origin = &scan->origin;
    const double asked = strtod(text_or_empty(json_object_get(record, "parameters"), "input.binning"), NULL);
    const double binning = number_or(json_object_get(record, "binning"), asked);
    if (!(binning >= 1 && binning <= MAX_COLUMNS) ||
        json_unpack(record, "{s:i, s:i}", "first_row", &origin->first_row, "row_step", &origin->row_step) != 0)
        return false;
    origin->binning = (int)binning;
    /* Which of the slices a narrower pattern has matched is not known here. */
    if (!has_all_slices(result, scan)) origin->first_row = 0;
    return origin->first_row >= 0 && origin->row_step >= 1 &&
           origin->first_row + (int64_t)(scan->rows - 1) * origin->row_step < MAX_ROWS;
}

bool result_describe(const Result *result, ScanBuilder *builder, Calibration *calibration, Error *error) {
    json_t *record = result->record;
    if (!record) return true;
    Scan *scan = builder->scan;
    const Stack *stack = views_of(scan)->stack;
    *calibration =
        (Calibration){.width_um = json_number_value(json_array_get(json_object_get(record, "voxel_size_um"), 2)),
                      .per_cm = strcmp(text_or_empty(record, "units"), "1/cm") == 0};
    double *range = calibration->range;
    const bool has_range = json_unpack(record, "{s:[FF]}", "range", &range[0], &range[1]) == 0 && range[0] < range[1];
    if (!check_shape(result, stack, error)) return false;
    if (!read_numbering(result, scan) || (stack->type != PIXEL_FLOAT32 && !has_range))
        return refuse_record(result, error);
    scan->origin.recorded = true;
    builder_note(builder, "record", "%s/" RECORD_NAME, result->folder);
    return !holds_sinograms(result) || describe_sinograms(result, builder, error);
}

void scan_adopt_origin(const Scan *scan, Settings *settings) {
    const Origin *origin = &scan->origin;
    GeometrySettings *geometry = &settings->geometry;
    const bool across = scan_flips(scan, FLIP_HORIZONTAL), down = scan_flips(scan, FLIP_VERTICAL);
    geometry->center = given_or(geometry->center, across ? scan->columns - 1 - origin->center : origin->center);
    geometry->center_row =
        given_or(geometry->center_row, down ? scan->rows - 1 - origin->center_row : origin->center_row);
    geometry->source_distance_mm = given_or(geometry->source_distance_mm, origin->source_distance_mm);
    if (!isnan(origin->source_distance_mm)) geometry->beam = BEAM_CONE;
    if (geometry->laminography_deg == 0)
        geometry->laminography_deg = given_or(across == down ? origin->laminography_deg : -origin->laminography_deg, 0);
    if (origin->per_cm) settings->output.units = UNITS_PER_CM;
}
