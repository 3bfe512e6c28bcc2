#include "scan/open.h"

#include <string.h>

#include "base/log.h"
#include "scan/formats/format.h"
#include "scan/result.h"
#include "scan/stated_geometry.h"
#include "scan/steps.h"
#include "scan/trial.h"

/* What a volume's file states about a detector or a beam is about the scan that it was made from. */
static void read_statements(ScanBuilder *builder, Calibration *calibration) {
    const ScanFormat *format = builder->format;
    const bool is_volume = builder->input->values == VALUES_VOLUME;
    if (is_volume && format->read_calibration) format->read_calibration(builder, calibration);
    if (!is_volume && format->read_quantities) format->read_quantities(builder);
}

static bool take_steps(ScanBuilder *builder, Calibration *calibration, Error *error) {
    const ScanFormat *format = builder->format;
    const bool ok =
        format->add_views(builder, error) && scan_find_references(builder, error) && scan_find_angles(builder, error);
    if (ok) read_statements(builder, calibration);
    scan_choose_flip(builder->scan, builder->input->flip);
    if (builder->file) format->close(builder);
    builder->file = NULL;
    return ok && scan_check_complete(builder, error);
}

static bool find_format(ScanBuilder *builder, Error *error) {
    Location location = {0};
    memcpy(location.path, builder->input->path, sizeof location.path);
    builder->format = scan_format_of(builder, &location, error);
    return builder->format != NULL;
}

static void try_steps(const InputSettings *input) {
    Error ignored;
    ScanBuilder *builder = builder_create(input, NULL, &ignored);
    if (builder && find_format(builder, &ignored)) take_steps(builder, &(Calibration){0}, &ignored);
    builder_destroy(builder);
}

static bool needs_trial(const ScanBuilder *builder) {
    const Location *named[] = {&builder->input->flats, &builder->input->darks, &builder->input->angles};
    bool needed = builder->format->needs_trial;
    for (int i = 0; !needed && i < COUNT_OF(named); i++) {
        Error ignored;
        const ScanFormat *format = named[i]->path[0] ? scan_format_of(builder, named[i], &ignored) : NULL;
        needed = format && format->needs_trial;
    }
    return needed;
}

/* A record overrules what the files beside it state. */
static bool build_with_record(ScanBuilder *builder, const Result *result, Error *error) {
    Calibration calibration = {0};
    if (!find_format(builder, error) || (needs_trial(builder) && !trial_run(try_steps, builder->input, error)) ||
        !take_steps(builder, &calibration, error) || !result_describe(result, builder, &calibration, error))
        return false;
    scan_calibrate(builder->scan, &calibration);
    const double *range = calibration.range;
    if (builder->scan->origin.level_step != 0)
        builder_note(builder, "levels", "stand for %g to %g", range[0], range[1]);
    if (calibration.per_cm) builder_note(builder, "units", "1/cm, which the output keeps");
    return true;
}

bool scan_build(ScanBuilder *builder, Error *error) {
    const InputSettings *given = builder->input;
    Result *result = allocate(1, sizeof *result, error);
    if (!result) return false;
    builder->input = &result->input;
    const bool ok = result_find(given, result, error) && build_with_record(builder, result, error);
    builder->input = given;
    result_close(result);
    free(result);
    return ok;
}

/* One message for all the keys that are needed. */
static bool check_needs(const ScanBuilder *builder, Error *error) {
    if (builder->need_count == 0) return true;
    *error = builder->needs[0].reason;
    for (int i = 1; i < builder->need_count; i++) error_append(error, ". Also, %s", builder->needs[i].reason.message);
    return false;
}

Scan *scan_open(const InputSettings *input, Pool *pool, Error *error) {
    ScanBuilder *builder = builder_create(input, pool, error);
    Scan *scan = NULL;
    if (builder && scan_build(builder, error) && check_needs(builder, error) &&
        scan_set_fingerprints(builder->scan, pool, error)) {
        log_info("Scan %s", input->path);
        for (int i = 0; i < builder->note_count; i++) log_info("  %s", builder->notes[i]);
        scan = builder->scan;
        builder->scan = NULL;
    }
    builder_destroy(builder);
    return scan;
}
