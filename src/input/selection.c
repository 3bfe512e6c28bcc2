#include "input/selection.h"

#include <math.h>
#include <string.h>

#include "base/column.h"

bool resolve_range(Range range, int count, const char *key, const char *things, Span *span, Error *error) {
    *span = (Span){range.start, range.stop == RANGE_OPEN ? count : range.stop};
    if (span->first < span->end && span->first + (span_length(*span) - 1) / range.step * range.step < count) {
        span->end = min_int(span->end, count);
        return true;
    }
    return FAIL(error, STATUS_USAGE, "%s reaches beyond the %d %s; choose within 0:%d", key, count, things, count);
}

/* The bins that lie wholly inside the span. */
static Span whole_bins(Span pixels, int binning) {
    return (Span){divide_up(pixels.first, binning), pixels.end / binning};
}

static bool mark_views(const InputSettings *input, int count, int binning, bool *used, Error *error) {
    Span span;
    const char *things = input->values == VALUES_VOLUME ? "lines of a slice" : "views of the scan";
    if (!resolve_range(input->views, count, "input.views", things, &span, error)) return false;
    const Span bins = whole_bins(span, binning);
    if (span_length(bins) < 1)
        return FAIL(error, STATUS_USAGE, "input.views holds no whole bin of %d lines; widen it or lower input.binning",
                    binning);
    for (int64_t view = bins.first * (int64_t)binning; view < bins.end * (int64_t)binning; view += input->views.step)
        used[view] = true;
    for (int i = 0; i < input->exclude.count; i++) {
        const Range range = input->exclude.ranges[i];
        if (!resolve_range(range, count, "input.exclude", "views of the scan", &span, error)) return false;
        for (int64_t view = span.first; view < span.end; view += range.step) used[view] = false;
    }
    return true;
}

static bool select_views(const Settings *settings, const Scan *scan, Selection *selection, Heap *heap, Error *error) {
    const int count = scan->frames[FRAMES_VIEWS].count;
    selection->frames = heap_allocate(heap, count, sizeof(int), error);
    selection->angles = heap_allocate(heap, count, sizeof(double), error);
    bool *used = heap_allocate(heap, count, sizeof(bool), error);
    if (!selection->frames || !selection->angles || !used ||
        !mark_views(&settings->input, count, selection->view_binning, used, error))
        return false;
    const double sense = settings->geometry.reverse_angles ? -1 : 1;
    for (int frame = 0; frame < count; frame++) {
        if (!used[frame]) continue;
        selection->frames[selection->views] = frame;
        selection->angles[selection->views++] =
            sense * scan->angles[frame] + settings->geometry.angle_offset_deg * (M_PI / 180);
    }
    return selection->views > 0 || FAIL(error, STATUS_USAGE, "input.exclude leaves no view; exclude fewer");
}

/* `pixels` is the detector's size in the direction of the shifts. */
static bool read_shifts(const char *path, int side, int pixels, const Scan *scan, const Selection *selection,
                        double **shifts, Heap *heap, Error *error) {
    *shifts = heap_allocate(heap, selection->views, sizeof(double), error);
    if (!*shifts || !path[0]) return *shifts != NULL;
    Column column;
    if (!column_read_of_two(path, side, &column, error) || !heap_keep(heap, column.values, error)) return false;
    const int count = scan->frames[FRAMES_VIEWS].count;
    if (column.count != count)
        return FAIL(error, STATUS_INPUT,
                    "%s has %d shifts and the scan has %d views; give one for every view, used or not", path,
                    column.count, count);
    for (int view = 0; view < selection->views; view++) {
        const double shift = column.values[selection->frames[view]];
        (*shifts)[view] = shift;
        if (fabs(shift) >= pixels)
            return FAIL(error, STATUS_INPUT,
                        "%s: the shift %g is wider than the detector (%d); give shifts in detector pixels", path, shift,
                        pixels);
    }
    return true;
}

static bool select_columns(const Settings *settings, const Scan *scan, Selection *selection, Error *error) {
    Span pixels;
    if (!resolve_range(settings->input.columns, scan->columns, "input.columns", "columns of the detector", &pixels,
                       error))
        return false;
    const Span bins = whole_bins(pixels, selection->binning);
    selection->first_column = bins.first * selection->binning;
    selection->width = span_length(bins);
    if (selection->width >= 2) return true;
    return FAIL(error, STATUS_USAGE,
                "%s: fewer than two columns are left at binning %d; widen input.columns or lower input.binning",
                settings->input.path, selection->binning);
}

static bool select_rows(const Settings *settings, const Scan *scan, Selection *selection, Heap *heap, Error *error) {
    const Range range = settings->input.rows;
    selection->binned_rows = scan->rows / selection->binning;
    Span bins = {selection->binned_rows / 2, min_int(selection->binned_rows / 2 + 1, selection->binned_rows)};
    selection->row_step = 1;
    if (!range.middle) {
        Span pixels;
        if (!resolve_range(range, scan->rows, "input.rows", "rows of the detector", &pixels, error)) return false;
        bins = whole_bins(pixels, selection->binning);
        selection->row_step = min_int(range.step, MAX_ROWS);
    }
    if (span_length(bins) < 1)
        return FAIL(error, STATUS_USAGE,
                    "input.rows holds no whole bin of %d rows (bins start at row 0); widen it or lower input.binning",
                    selection->binning);
    selection->slices = divide_up(span_length(bins), selection->row_step);
    selection->slice_rows = heap_allocate(heap, selection->slices, sizeof(int), error);
    if (!selection->slice_rows) return false;
    for (int slice = 0; slice < selection->slices; slice++)
        selection->slice_rows[slice] = bins.first + slice * selection->row_step;
    return true;
}

/* Stored sinograms bring their own shifts, unless a file gives others. One file under both keys has two columns. */
static bool select_shifts(const GeometrySettings *geometry, const Scan *scan, Selection *selection, Heap *heap,
                          Error *error) {
    const bool shared = strcmp(geometry->shifts, geometry->vertical_shifts) == 0;
    if (!read_shifts(geometry->shifts, shared ? 0 : ANY_SIDE, scan->columns, scan, selection, &selection->shifts, heap,
                     error))
        return false;
    for (int view = 0; scan->origin.shifts && !geometry->shifts[0] && view < selection->views; view++)
        selection->shifts[view] =
            scan->origin.shifts[selection->frames[view]] * (scan_flips(scan, FLIP_HORIZONTAL) ? -1 : 1);
    return read_shifts(geometry->vertical_shifts, shared ? 1 : ANY_SIDE, scan->rows, scan, selection,
                       &selection->vertical_shifts, heap, error);
}

bool selection_make(const Settings *settings, const Scan *scan, Selection *selection, Heap *heap, Error *error) {
    selection->binning = settings->input.binning;
    selection->view_binning = scan->values == VALUES_VOLUME ? selection->binning : 1;
    return select_views(settings, scan, selection, heap, error) &&
           select_shifts(&settings->geometry, scan, selection, heap, error) &&
           select_columns(settings, scan, selection, error) && select_rows(settings, scan, selection, heap, error);
}

bool selection_moves_vertically(const Selection *selection) {
    for (int view = 0; view < selection->views; view++)
        if (selection->vertical_shifts[view] != 0) return true;
    return false;
}
