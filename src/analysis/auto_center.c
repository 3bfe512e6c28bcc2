#include "analysis/auto_center.h"

static bool search_columns(const Sinograms *sinograms, CenterFit *fit, Error *error) {
    const Input *input = sinograms->input;
    const CenterSearch search = {.sinograms = sinograms->values,
                                 .rows = sinograms->rows,
                                 .row_count = sinograms->row_count,
                                 .views = sinograms->views,
                                 .width = span_length(sinograms->columns),
                                 .angles = sinograms->angles,
                                 .shifts = input->settings->geometry.shifts[0] ? sinograms->shifts : NULL,
                                 .first_column = sinograms->columns.first};
    return center_find(&search, input->pool, fit, error);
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
