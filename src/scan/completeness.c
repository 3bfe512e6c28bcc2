#include "scan/steps.h"

#include "scan/read.h"

/* A flat or dark of zeros may be real, but not one of another fill value. */
static bool check_not_filled(const Scan *scan, FrameKind kind, const Stack *stack, int plane, Error *error) {
    bool filled = false;
    if (stack->fill != 0 &&
        !stack_plane_holds_only(stack, plane, stack->fill, &scan->sources->decoders, &filled, error))
        return false;
    return !filled || FAIL(error, STATUS_INPUT,
                           "%s: frame %d holds only the fill value %g, so it was never written; copy the scan again, "
                           "or set input.%s to others",
                           stack->name, plane, stack->fill, frame_kind_name(kind));
}

/* Views that the keys leave out may be missing, so that the finished part of a broken-off scan can be used. */
static bool check_written(const ScanBuilder *builder, FrameKind kind, const FrameSubset *subset, Error *error) {
    for (int i = 0; i < subset_plane_count(subset); i++) {
        const bool used = kind != FRAMES_VIEWS || subset->sinograms || view_is_used(builder->input, i);
        const int plane = subset_plane(subset, i);
        if (used && !stack_check_plane(subset->stack, plane, error)) return false;
        if (kind != FRAMES_VIEWS && !check_not_filled(builder->scan, kind, subset->stack, plane, error)) return false;
    }
    return true;
}

/* Where space was set aside in advance, a scan that broke off ends in blank planes: this finds where they begin. Reads
 * check the other planes. Line integrals of zero are refused only in projections whose first two have signal. */
static bool check_ending(const Scan *scan, const int *planes, int count, Error *error) {
    const bool zero_is_sound = scan_may_hold_zeros(scan) && views_of(scan)->stack->fill == 0;
    if (count == 0 || scan->values == VALUES_AUTO || (zero_is_sound && scan->order == ORDER_SINOGRAMS)) return true;
    bool blank = false;
    if (!scan_plane_is_blank(scan, planes[count - 1], &blank, error)) return false;
    if (!blank) return true;
    for (int i = 0; zero_is_sound && i < min_int(count, 2); i++) {
        if (!scan_plane_is_blank(scan, planes[i], &blank, error)) return false;
        if (blank) return true;
    }
    int first_blank = count - 1;
    for (int last_sound = -1; last_sound + 1 < first_blank;) {
        const int middle = (last_sound + first_blank) / 2;
        if (!scan_plane_is_blank(scan, planes[middle], &blank, error)) return false;
        *(blank ? &first_blank : &last_sound) = middle;
    }
    return scan_check_signal(scan, planes[first_blank], error);
}

static bool check_used_planes(const ScanBuilder *builder, Error *error) {
    const InputSettings *input = builder->input;
    const FrameSubset *subset = views_of(builder->scan);
    int *planes = builder_allocate(builder, subset_plane_count(subset), sizeof *planes, error), count = 0;
    for (int i = 0; planes && i < subset_plane_count(subset); i++)
        if (subset->sinograms ? !input->rows.middle && range_has(&input->rows, scan_stored_row(builder->scan, i))
                              : view_is_used(input, i))
            planes[count++] = subset_plane(subset, i);
    return planes && check_ending(builder->scan, planes, count, error);
}

bool scan_check_complete(const ScanBuilder *builder, Error *error) {
    Scan *scan = builder->scan;
    ScanSources *sources = scan->sources;
    int total = 0;
    for (int kind = 0; kind < FRAME_KINDS; kind++) total += scan->frames[kind].count;
    if (total > MAX_FRAMES)
        return FAIL(error, STATUS_INPUT, "%s has %d views, flats and darks, beyond the limit of %d; split it",
                    builder->input->path, total, MAX_FRAMES);
    sources->has_signal = builder_allocate(builder, views_of(scan)->stack->planes, sizeof *sources->has_signal, error);
    if (!sources->has_signal) return false;
    for (int kind = 0; kind < FRAME_KINDS; kind++)
        for (int i = 0; i < sources->subset_counts[kind]; i++)
            if (!check_written(builder, (FrameKind)kind, &sources->subsets[kind][i], error)) return false;
    return check_used_planes(builder, error);
}
