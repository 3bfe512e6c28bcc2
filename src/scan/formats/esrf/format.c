/* An ESRF scan folder as an input format: EDF views, flats and darks with fixed names, and their description. */
#include "scan/formats/format.h"

#include <math.h>

#include "base/io.h"
#include "base/log.h"
#include "scan/formats/esrf/folder.h"
#include "scan/formats/esrf/last_view.h"
#include "scan/formats/images/frames.h"
#include "scan/formats/images/image_file.h"

/* TIFFs that were converted in place, and are given their angles, are the scan. They precede EDF in a listing. */
static bool means_converted_frames(const InputSettings *input) {
    if (!input->angles.path[0] && isnan(input->angle_step_deg) && isnan(input->angle_last_deg)) return false;
    Error ignored;
    FileList files = {0};
    const bool converted = path_is_folder(input->path) && file_list_read(input->path, &files, &ignored) &&
                           image_format_of_name(files.paths[0]) == image_format_at(0);
    file_list_release(&files);
    return converted;
}

/* Only input.path may be such a folder. */
static bool recognises(const ScanBuilder *builder, const Location *location) {
    if (builder->format) return false;
    EsrfFolder folder = {0};
    const int scans = esrf_find_scans(location->path, &folder);
    file_list_release(&folder.files);
    return scans > 0 && !means_converted_frames(builder->input);
}

static bool check_shape(const Stack *stack, const EsrfDescription *description, Error *error) {
    const int rows = esrf_count(description, ESRF_ROWS), columns = esrf_count(description, ESRF_COLUMNS);
    const int views = esrf_count(description, ESRF_VIEWS);
    if (stack->planes == views && (!rows || rows == stack->lines) && (!columns || columns == stack->columns))
        return true;
    return FAIL(error, STATUS_INPUT,
                "%s states %d views of %d rows x %d columns, but the files hold %d of %d x %d; correct it, or set "
                "input.path to the pattern of the views",
                description->path, views, rows ? rows : stack->lines, columns ? columns : stack->columns, stack->planes,
                stack->lines, stack->columns);
}

static bool add_views(ScanBuilder *builder, Error *error) {
    const char *path = builder->input->path;
    EsrfFolder *folder = builder->file = allocate(1, sizeof *folder, error);
    if (!folder) return false;
    if (esrf_find_scans(path, folder) != 1)
        return FAIL(error, STATUS_INPUT, "%s holds several scans; set input.path to the .info or .xml file of one",
                    path);
    if (builder->input->order == ORDER_SINOGRAMS)
        return FAIL(error, STATUS_USAGE, "input.order says sinograms, but %s holds views; remove the key", path);
    char stem[MAX_PATH_BYTES], layout[MAX_PATH_BYTES];
    FileList views = {0};
    int return_views = 0;
    const bool ok = path_format(stem, error, "%s/%s", folder->folder, folder->name) &&
                    esrf_describe(stem, &folder->description, error) &&
                    esrf_list_views(folder, &views, &return_views, error) &&
                    path_format(layout, error, "ESRF folder, by %s; %d return view%s left out",
                                last_component(folder->description.path), return_views, return_views == 1 ? "" : "s") &&
                    images_add_views(builder, &views, layout, error) &&
                    check_shape(views_of(builder->scan)->stack, &folder->description, error);
    file_list_release(&views);
    return ok;
}

static bool add_own(ScanBuilder *builder, FrameKind kind, bool late, Error *error) {
    const EsrfFolder *folder = builder->file;
    if (late) return true;
    FileList files = {0};
    char where[MAX_PATH_BYTES];
    int summed = 1;
    bool ok =
        kind == FRAMES_FLATS ? esrf_list_flats(folder, &files, error) : esrf_list_darks(folder, &files, &summed, error);
    if (ok && files.count > 0)
        ok = path_format(where, error, "%s%s%s", files.paths[0], files.count > 1 ? " to " : "",
                         files.count > 1 ? last_component(files.paths[files.count - 1]) : "") &&
             images_add_references(builder, kind, where, &files, summed, error);
    file_list_release(&files);
    return ok;
}

/* The number of steps that the headers' angles put into the range, if that is one of the two in use; else 0. */
static int count_steps_by_headers(const EsrfDescription *description, const double *angles, const char *motor) {
    const int views = esrf_count(description, ESRF_VIEWS);
    const double range = description->values[ESRF_RANGE_DEG], step = fabs(range) / views;
    double span = 0;
    for (int i = 1; i < views; i++) span += remainder(angles[i] - angles[i - 1], 360);
    for (int steps = views - 1; steps <= views; steps++)
        if (fabs(span - range * (views - 1) / steps) < step / 4) return steps;
    if (fabs(span - range) > 3 * step + 0.01 * fabs(range))
        log_warning("%s states a range of %g degrees, which is used, but the motor %s in the headers moves by %.4g; if "
                    "that is right, set input.angle_step_deg = %.9g",
                    description->path, range, motor, span, span / (views - 1));
    return 0;
}

/* ESRF's tools agree that half a turn has TOMO_N steps. For a full turn some count TOMO_N - 1. */
static bool count_steps(const Scan *scan, const EsrfDescription *description, double *scratch, int *steps,
                        const char **reason, Error *error) {
    static const char *const reasons[] = {[LAST_VIEW_UNCLEAR] = ", by default: neither the headers nor the views tell",
                                          [LAST_VIEW_REPEATS] = ", since the last view repeats the first",
                                          [LAST_VIEW_DIFFERS] = ", since the last view does not repeat the first"};
    const char *motor = images_read_angles(scan, scratch);
    *steps = motor ? count_steps_by_headers(description, scratch, motor) : 0;
    *reason = *steps ? ", as the headers' angles show" : "";
    if (*steps) return true;
    *steps = esrf_count(description, ESRF_VIEWS);
    if (remainder(description->values[ESRF_RANGE_DEG], 360) != 0) return true;
    LastView last_view = LAST_VIEW_UNCLEAR;
    if (!compare_last_view(scan, &last_view, error)) return false;
    *steps -= last_view == LAST_VIEW_REPEATS;
    *reason = reasons[last_view];
    return true;
}

static bool read_own_angles(ScanBuilder *builder, AngleList *list, Error *error) {
    const EsrfDescription *description = &((const EsrfFolder *)builder->file)->description;
    const double range = description->values[ESRF_RANGE_DEG];
    if (range == 0) return images_list_angles(builder, list, error);
    *list = (AngleList){.count = esrf_count(description, ESRF_VIEWS), .unit = "degrees"};
    list->values = allocate(list->count, sizeof *list->values, error);
    const char *reason = "";
    int steps = 0;
    if (!list->values || !count_steps(builder->scan, description, list->values, &steps, &reason, error)) return false;
    for (int i = 0; i < list->count; i++) list->values[i] = i * range / steps + 0.0; /* no negative zero */
    return path_format(list->source, error, "%s", description->path) &&
           path_format(list->origin, error, "ScanRange in TOMO_N%s steps%s", steps < list->count ? " - 1" : "", reason);
}

static void read_quantities(ScanBuilder *builder) {
    const double *values = ((const EsrfFolder *)builder->file)->description.values;
    Scan *scan = builder->scan;
    if (values[ESRF_PIXEL_SIZE_UM] > 0) scan->pixel_size_um = values[ESRF_PIXEL_SIZE_UM];
    if (values[ESRF_ENERGY_KEV] > 0) scan->energy_kev = values[ESRF_ENERGY_KEV];
    if (values[ESRF_DISTANCE_MM] > 0) scan->propagation_distance_mm = values[ESRF_DISTANCE_MM];
}

static void close_folder(ScanBuilder *builder) {
    EsrfFolder *folder = builder->file;
    file_list_release(&folder->files);
    free(folder);
}

const ScanFormat ESRF_SCAN_FORMAT = {.recognises = recognises,
                                     .add_views = add_views,
                                     .add_own = add_own,
                                     .read_own_angles = read_own_angles,
                                     .read_quantities = read_quantities,
                                     .close = close_folder};
