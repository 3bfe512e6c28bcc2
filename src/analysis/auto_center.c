#include "analysis/auto_center.h"

#include <math.h>

#include "analysis/straighten.h"

static bool search_columns(const Sinograms *sinograms, CenterFit *fit, Error *error) {
    const Input *input = sinograms->input;
    const CenterSearch search = {.sinograms = sinograms->values,
                                 .rows = sinograms->rows,
                                 .row_count = sinograms->row_count,
                                 .views = sinograms->views,
                                 .width = span_length(sinograms->columns),
                                 .angles = sinograms->angles,
                                 .shifts = sinograms->shifts,
                                 .slope = sin(2 * sinograms->tilt) / 2,
                                 .summed = input->beam.lean != 0,
                                 .first_column = sinograms->columns.first};
    if (!center_find(&search, input->pool, fit, error)) return false;
    if (!sinograms->straightened) return true;
    const double to_middle = (input->scan->rows - 1 - search.rows[0] - search.rows[search.row_count - 1]) / 2.0;
    fit->center = round(100 * straightened_center(sinograms, fit->center + fit->slope * to_middle)) / 100;
    fit->slope -= search.slope;
    return true;
}

/* Slits or a mount at the sides can spoil the whole width. input.columns then says which part is good. */
bool auto_center_find(Sinograms *sinograms, CenterFit *fit, Error *error) {
    const Input *input = sinograms->input;
    const Span used = selection_columns(&input->selection);
    if (search_columns(sinograms, fit, error)) return true;
    if (error->status != STATUS_INPUT || span_length(used) + input->selection.binning > input->scan->columns)
        return false;
    Error in_crop; /* the advice for the whole width stands */
    sinograms_crop(sinograms, used);
    return search_columns(sinograms, fit, &in_crop);
}
