#include "scan/open.h"

#include <string.h>

#include "base/log.h"
#include "scan/formats/format.h"
#include "scan/stated_geometry.h"
#include "scan/steps.h"
#include "scan/trial.h"

static bool take_steps(ScanBuilder *builder, Error *error) {
    const ScanFormat *format = builder->format;
    const bool ok =
        format->add_views(builder, error) && scan_find_references(builder, error) && scan_find_angles(builder, error);
    if (ok && format->read_quantities) format->read_quantities(builder);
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
    if (builder && find_format(builder, &ignored)) take_steps(builder, &ignored);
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

bool scan_build(ScanBuilder *builder, Error *error) {
    return find_format(builder, error) && (!needs_trial(builder) || trial_run(try_steps, builder->input, error)) &&
           take_steps(builder, error);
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
