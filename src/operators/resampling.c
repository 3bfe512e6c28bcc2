#include "operators/resampling.h"

#include "base/log.h"
#include "operators/beam_hardening.h"
#include "operators/correction.h"

typedef struct {
    ResampleJob job; /* without its rows */
    Span whole_rows; /* those whose rays all lie on the detector */
} State;

/* Rounds a displacement's bound up by more than the formula's float arithmetic may be out. */
static const float ROUNDING = 0.01F;

/* The least and the most by which a row's pixels are displaced downwards. Being linear, they lie at its ends. */
static void bound_displacement(const Correction *self, int row, float bounds[2]) {
    const State *state = self->state;
    bounds[0] = INFINITY;
    bounds[1] = -INFINITY;
    for (int i = 0; i < 2 * self->input->selection.views; i++) {
        const float rows = displacement_at(&state->job, row, i / 2, i % 2 * (self->in.columns - 1)).rows;
        bounds[0] = min_float(bounds[0], rows);
        bounds[1] = max_float(bounds[1], rows);
    }
}

static bool explain_no_rows(const Correction *self, Error *error) {
    const Input *input = self->input;
    const double tilt = self->values->tilt_deg;
    if (tilt == 0)
        return FAIL(error, STATUS_INPUT,
                    "%s: the vertical shifts leave none of the detector's %d rows in all views; they count in detector "
                    "pixels",
                    input->settings->geometry.vertical_shifts[0] ? input->settings->geometry.vertical_shifts
                                                                 : input->settings->input.path,
                    input->scan->rows);
    const int columns = span_length(selection_columns(&input->selection));
    return FAIL(error, STATUS_USAGE,
                "geometry.tilt_deg = %g leaves no slice whose rays all lie on the detector: over %d columns a slice "
                "crosses %.1f rows, and the detector has %d; check the tilt%s, or narrow input.columns",
                tilt, columns, fabs(sin(tilt * M_PI / 180)) * (columns - 1), input->scan->rows,
                selection_moves_vertically(&input->selection) ? " and the vertical shifts" : "");
}

/* Until the centre is known, the axis is put on the first column, which takes the most rows. */
static bool create(Correction *self, Heap *heap, Error *error) {
    State *state = self->state;
    const Selection *selection = &self->input->selection;
    const double center = self->values->center, tilt = self->values->tilt_deg * M_PI / 180;
    ViewPlace *views = heap_allocate(heap, selection->views, sizeof *views, error);
    if (!views) return false;
    for (int view = 0; view < selection->views; view++)
        views[view] = (ViewPlace){
            .center = isnan(center) ? 0 : (float)sinogram_column(selection, center + selection->shifts[view]),
            .shift = (float)(selection->vertical_shifts[view] / selection->binning)};
    const int last = self->in.rows - 1;
    state->job = (ResampleJob){.views = views,
                               .rows = self->in.rows,
                               .middle = (float)(self->input->scan->rows / 2.0 / selection->binning - 0.5),
                               .sine = isnan(tilt) ? 0 : (float)sin(tilt),
                               .versine = isnan(tilt) ? 0 : (float)(1 - cos(tilt)),
                               .opaque = opaque_level(self->input)};

    float top[2], bottom[2];
    bound_displacement(self, 0, top);
    bound_displacement(self, last, bottom);
    self->reach = (int)(max_float(top[1], -bottom[0]) + ROUNDING) + SPLINE_REACH;
    const double cosine = 1 - state->job.versine;
    state->whole_rows = (Span){max_int((int)ceil((-0.5 - top[0]) / cosine), 0),
                               min_int((int)floor((last + 0.5 - top[1]) / cosine), last) + 1};
    const bool has_rows = isnan(center) ? top[1] - top[0] <= (float)self->in.rows : span_length(state->whole_rows) > 0;
    return has_rows || explain_no_rows(self, error);
}

static void reserve(Correction *self, Arena *arena) {
    ResampleJob *job = &((State *)self->state)->job;
    job->views = arena_copy(arena, job->views, self->input->selection.views * (int64_t)sizeof *job->views);
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    ResampleJob own = ((const State *)self->state)->job;
    own.extent = job->extent;
    own.in = job->in;
    own.out = job->out;
    return apply_resample(device, &own, error);
}

static void warn(const Correction *self) {
    const Selection *selection = &self->input->selection;
    const Span whole = ((const State *)self->state)->whole_rows;
    int above = 0, below = 0;
    for (int slice = 0; slice < selection->slices; slice++) {
        above += selection->slice_rows[slice] < whole.first;
        below += selection->slice_rows[slice] >= whole.end;
    }
    if (above + below == 0) return;
    if (beam_crosses_rows(&self->input->beam))
        log_warning("after the tilt and the vertical shifts, only the detector rows %d:%d have all their rays; in the "
                    "others, the nearest row stands in",
                    whole.first * selection->binning, whole.end * selection->binning);
    else
        log_warning(
            "the first %d and the last %d of the %d slices rest in part on rays outside the detector, for which "
            "its nearest row stands in; the slices of input.rows = %d:%d have all their rays",
            above, below, selection->slices, whole.first * selection->binning, whole.end * selection->binning);
}

const CorrectionKind RESAMPLING = {.stage = "resampling",
                                   .state_bytes = sizeof(State),
                                   .create = create,
                                   .reserve = reserve,
                                   .run = run,
                                   .warn = warn};
