#include "scan/steps.h"

#include "base/log.h"
#include "scan/formats/format.h"

static bool add_named(ScanBuilder *builder, FrameKind kind, const Location *location, Error *error) {
    const ScanFormat *format = scan_format_of(builder, location, error);
    const bool ok = format && format->add_named(builder, kind, location, error);
    if (!ok && error->status == STATUS_INPUT) error_prefix(error, "input.%s", frame_kind_name(kind));
    return ok;
}

/* `early` is how many came before the views, where their keys do not say. */
static bool find_frames(ScanBuilder *builder, FrameKind kind, int *early, Error *error) {
    const Location *location = kind == FRAMES_FLATS ? &builder->input->flats : &builder->input->darks;
    *early = INT_MAX;
    if (location->none) return true;
    if (location->path[0]) return add_named(builder, kind, location, error);
    if (builder->kinds && !builder_add_keyed(builder, kind, error)) return false;
    if (builder->scan->frames[kind].count > 0 || !builder->format->add_own) return true;
    if (!builder->format->add_own(builder, kind, false, error)) return false;
    *early = builder->scan->frames[kind].count;
    return builder->format->add_own(builder, kind, true, error);
}

static bool count_views_before_flats(const ScanBuilder *builder, int early, Error *error) {
    Scan *scan = builder->scan;
    const int flats = scan->frames[FRAMES_FLATS].count;
    scan->views_before_flat = builder->flat_places;
    if (builder->flat_places) return true;
    scan->views_before_flat = builder_allocate(builder, flats, sizeof *scan->views_before_flat, error);
    if (!scan->views_before_flat) return false;
    const FrameSubset *subset = &scan->sources->subsets[FRAMES_FLATS][0], *views = views_of(scan);
    for (int flat = 0, before = 0; flat < flats; flat++) {
        while (subset->stack == views->stack && before < views->count && views->indices[before] < subset->indices[flat])
            before++;
        scan->views_before_flat[flat] = flat < early ? before : views->count;
    }
    return true;
}

static bool check_flats_have_signal(const ScanBuilder *builder, Error *error) {
    ScanSources *sources = builder->scan->sources;
    for (int r = 0; r < sources->subset_counts[FRAMES_FLATS]; r++) {
        const FrameSubset *subset = &sources->subsets[FRAMES_FLATS][r];
        bool blank = true;
        for (int i = 0; blank && i < subset_plane_count(subset); i++)
            if (!stack_plane_is_blank(subset->stack, subset_plane(subset, i), &sources->decoders, &blank, error))
                return false;
        if (blank)
            return FAIL(
                error, STATUS_INPUT,
                "the flats of %s hold only zeros, or were never written; set input.flats to real ones, or to none",
                subset->stack->name);
    }
    return true;
}

static void settle_values(ScanBuilder *builder) {
    Scan *scan = builder->scan;
    const bool flats = scan->frames[FRAMES_FLATS].count > 0;
    if (!flats && builder->input->values == VALUES_AUTO) {
        Error reason;
        error_set(&reason, STATUS_USAGE,
                  "%s has no flats, so its values could be anything; set input.flats, or set input.values to counts, "
                  "transmission or line_integrals",
                  builder->input->path);
        builder_need(builder, "values", &reason);
        return;
    }
    scan->values = VALUES_COUNTS;
    builder_note(builder, "values",
                 flats ? "counts" : "counts, with no flats: the open beam is taken from the borders");
}

bool scan_find_references(ScanBuilder *builder, Error *error) {
    const InputSettings *input = builder->input;
    if (input->values == VALUES_VOLUME) {
        builder->scan->values = VALUES_VOLUME;
        return true;
    }
    if (input->values == VALUES_TRANSMISSION || input->values == VALUES_LINE_INTEGRALS) {
        const char *name = input->values == VALUES_TRANSMISSION ? "transmission" : "line integrals";
        builder->scan->values = input->values;
        builder_note(builder, "values", "%s, so no flats or darks are used", name);
        if (input->flats.path[0] || input->darks.path[0])
            log_warning("input.flats and input.darks are not used, since input.values says that the views are %s",
                        name);
        return count_views_before_flats(builder, 0, error);
    }
    int early_flats = 0, early_darks = 0;
    if (!find_frames(builder, FRAMES_FLATS, &early_flats, error) ||
        !find_frames(builder, FRAMES_DARKS, &early_darks, error) || !check_flats_have_signal(builder, error) ||
        !count_views_before_flats(builder, early_flats, error))
        return false;
    settle_values(builder);
    return true;
}
