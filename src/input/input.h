/* All that a run reads: the part of the scan that it uses, and its side files. Nothing changes it once it is made. */
#pragma once

#include "base/column.h"
#include "input/beam.h"
#include "input/references.h"
#include "params/auto_values.h"

typedef struct Input {
    const Settings *settings; /* as given */
    const Scan *scan;
    Pool *pool; /* for reads */
    Selection selection;
    References references;
    BeamShape beam;
    bool beam_on_trial;        /* a sweep tries several, so the views are not held against this one */
    double source_distance_mm; /* NAN unless the beam is a cone */
    double pixel_size_um, energy_kev, propagation_distance_mm; /* as given, else as the scan states them, else NAN */
    Column filter_window;                                      /* reconstruction.filter_file; no values without it */
    char side_files[33];                                       /* a digest of the shifts and the filter window */
    uint64_t
        rows_digest; /* inputs with the same digest read the same bytes into a RowBlock, and normalise them alike */
    bool aligned;    /* its shifts are those that geometry.align measured */
    Heap heap;
} Input;

/* Reads a few rows of the flats and darks. The settings, the scan and the pool outlive the result. */
Input *input_create(const Settings *settings, const Scan *scan, Pool *pool, Error *error) MUST_CHECK;
void input_destroy(Input *input);

/* The same input with these shifts. `input` outlives the result. */
Input *input_align(const Input *input, const ViewShifts *shifts, Error *error) MUST_CHECK;

/* A copy that owns nothing, for reading only these of the views. */
static inline Input input_of_views(const Input *input, Span views) {
    Input part = *input;
    part.selection.frames += views.first;
    part.selection.views = span_length(views);
    return part;
}

static inline bool input_awaits_alignment(const Input *input) {
    return input->settings->geometry.align != ALIGN_NONE && !input->aligned;
}

/* Writes what was taken from the scan into a copy of the settings, for recon.ini. */
void input_fill_in(const Input *input, Settings *resolved);
