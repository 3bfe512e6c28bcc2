#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/column.h"
#include "plan/parts.h"

static bool read_window(Plan *plan, Error *error) {
    const char *path = plan->settings.reconstruction.filter_file;
    if (!path[0]) return true;
    Column column;
    if (!column_read(path, &column, error)) return false;
    plan->window = column.values;
    plan->window_count = column.count;
    bool usable = column.count >= 2, passes = false;
    for (int i = 0; i < column.count; i++) {
        usable = usable && fabs(column.values[i]) <= 1e6;
        passes = passes || column.values[i] != 0;
    }
    if (usable && passes) return true;
    return FAIL(error, STATUS_INPUT,
                "%s: this is no filter window; give two or more values from frequency 0 to Nyquist, of about 1 where "
                "the filter passes",
                path);
}

static void digest_side_files(Plan *plan) {
    const XXH64_hash_t shifts = XXH3_64bits(plan->selection.shifts, (size_t)plan->selection.views * sizeof(double));
    const XXH64_hash_t window = XXH3_64bits(plan->window, (size_t)plan->window_count * sizeof(double));
    snprintf(plan->side_files, sizeof plan->side_files, "%016llx%016llx",
             plan->settings.geometry.shifts[0] ? (unsigned long long)shifts : 0, (unsigned long long)window);
}

static bool adopt_from_scan(Plan *plan, Error *error) {
    const Scan *scan = plan->scan;
    GeometrySettings *geometry = &plan->settings.geometry;
    plan->settings.input.order = scan->order;
    plan->settings.input.values = scan->values;
    if (isnan(geometry->pixel_size_um)) geometry->pixel_size_um = scan->pixel_size_um;
    if (isnan(geometry->energy_kev)) geometry->energy_kev = scan->energy_kev;
    if (isnan(geometry->propagation_distance_mm)) geometry->propagation_distance_mm = scan->propagation_distance_mm;
    if (plan->settings.output.units == UNITS_PER_CM && !(geometry->pixel_size_um >= 1e-6))
        return FAIL(error, STATUS_USAGE,
                    "%s has no usable pixel size, which output.units = per_cm needs; set geometry.pixel_size_um",
                    plan->settings.input.path);
    return true;
}

Plan *plan_create(const Settings *settings, const Scan *scan, Pool *pool, Error *error) {
    Plan *plan = allocate(1, sizeof *plan, error);
    if (!plan) return NULL;
    plan->settings = *settings;
    plan->scan = scan;
    if (adopt_from_scan(plan, error) && plan_selection(plan, error) && read_window(plan, error) &&
        plan_references(plan, pool, error) && plan_corrections(plan, error) && plan_gaussian(plan, error)) {
        digest_side_files(plan);
        return plan;
    }
    plan_destroy(plan);
    return NULL;
}

static void forget_center(Plan *plan) {
    free(plan->geometry.rays);
    free(plan->geometry.weights);
    free(plan->filter.response);
    free(plan->filter.ends);
    plan->geometry = (Geometry){0};
    plan->filter = (FilterTables){0};
}

bool plan_set_center(Plan *plan, const Settings *given, double center, Error *error) {
    forget_center(plan);
    plan->settings.geometry.center = center;
    plan->settings.geometry.half_acquisition = given->geometry.half_acquisition;
    plan->settings.reconstruction.size = given->reconstruction.size;
    return plan_geometry(plan, error) && plan_filter(plan, error);
}

void plan_destroy(Plan *plan) {
    if (!plan) return;
    forget_center(plan);
    const Selection *selection = &plan->selection;
    const References *references = &plan->references;
    const Corrections *corrections = &plan->corrections;
    void *const owned[] = {
        selection->frames,
        selection->angles,
        selection->shifts,
        selection->slice_rows,
        references->flats,
        references->darks,
        references->series_ends,
        references->mix,
        corrections->air_columns,
        corrections->unsharp.values,
        corrections->analysis,
        corrections->synthesis,
        corrections->wavelet_low_pass.values,
        plan->gaussian[0].values,
        plan->gaussian[1].values,
        plan->gaussian[2].values,
        plan->window,
    };
    for (int i = 0; i < COUNT_OF(owned); i++) free(owned[i]);
    free(plan);
}
