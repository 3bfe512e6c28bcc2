#include "analysis/alignment.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/alignment/horizontal.h"
#include "analysis/alignment/vertical.h"
#include "base/clock.h"
#include "base/log.h"
#include "pipeline/pipeline.h"

enum { MOST_BAND_ROWS = 8 };

/* Shifts whose RMS is less, in binned pixels, would change nothing that can be seen. */
static const double LEAST_SHIFT = 0.05;

typedef struct {
    Settings settings; /* the run's, for a volume */
    Input input;       /* the run's, with those settings, and the shifts that are known so far */
    const AutoValues *start;
    Resources *resources;
    Plan *plan;
    float *profiles;
    Bands bands;
    int band_rows;
    bool moved[SHIFT_DIRECTIONS];
    Heap heap;
} Aligner;

/* Twice the bytes are taken off the cap, for the copies that are made of them. */
static float *allocate_within_cap(Aligner *self, int64_t count, Error *error) {
    Resources *resources = self->resources;
    const int64_t bytes = 2 * count * (int64_t)sizeof(float);
    if (bytes > resources->host_memory) {
        error_set(error, STATUS_FAILED,
                  "not enough host memory: geometry.align needs %s more; raise run.host_memory or input.binning",
                  format_bytes(bytes - resources->host_memory).text);
        return NULL;
    }
    resources->host_memory -= bytes;
    return heap_allocate(&self->heap, count, sizeof(float), error);
}

static bool plan_sinograms(Aligner *self, const int *rows, int count, Error *error) {
    const SliceSample sample = {.rows = rows, .slices = count, .stack_height = count, .sinograms = true};
    plan_destroy(self->plan);
    self->plan = plan_create(&self->input, self->start, &sample, error);
    return self->plan != NULL;
}

/* In strips, since whole blocks for every writer would take long to pin. */
static bool stream_sinograms(const Aligner *self, Sink sink, Error *error) {
    sink.strip_bytes = STRIP_BYTES;
    const Span all = {0, self->plan->geometry.grid.slices};
    return pipeline_run(&(Work){.plan = self->plan, .ranges = &all, .range_count = 1, .sink = sink}, self->resources,
                        error);
}

/* Eight running sums let the compiler use vectors. */
static float mean_of(const float *values, int count) {
    float sums[8] = {0};
    int at = 0;
    for (; at + 8 <= count; at += 8)
        for (int i = 0; i < 8; i++) sums[i] += values[at + i];
    for (; at < count; at++) sums[0] += values[at];
    for (int i = 1; i < 8; i++) sums[0] += sums[i];
    return sums[0] / (float)count;
}

/* The lines of a block that a strip holds: those of its first sinogram come first. */
static Span lines_of_strip(const Geometry *geometry, Strip strip) {
    const int64_t line_bytes = geometry->columns * (int64_t)sizeof(float);
    return (Span){(int)(strip.offset / line_bytes), (int)((strip.offset + strip.bytes) / line_bytes)};
}

static bool take_profile(void *context, Span block, Strips *strips, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer;
    const Aligner *self = context;
    const Geometry *geometry = &self->plan->geometry;
    while (strips->current.bytes > 0) {
        const Span views = lines_of_strip(geometry, strips->current);
        const float *in = strips->current.voxels;
        for (int64_t view = views.first; view < views.end; view++, in += geometry->columns)
            self->profiles[view * geometry->rows + block.first] = mean_of(in, geometry->columns);
        if (!strips_advance(strips, error)) return false;
    }
    return true;
}

static bool take_band(void *context, Span block, Strips *strips, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer;
    const Aligner *self = context;
    const Bands *bands = &self->bands;
    const int views = bands->geometry->views, width = bands->geometry->columns;
    float *band = bands->values + (int64_t)(block.first / self->band_rows) * views * bands->columns;
    memset(band, 0, (size_t)views * (size_t)bands->columns * sizeof *band); /* a pass may be tried again */
    while (strips->current.bytes > 0) {
        const Span lines = lines_of_strip(bands->geometry, strips->current);
        for (int64_t line = lines.first; line < lines.end; line++) {
            const float *in = (const float *)strips->current.voxels + (line - lines.first) * width;
            float *out = band + line % views * bands->columns;
            for (int column = 0; column < bands->columns; column++)
                for (int i = 0; i < bands->binning; i++) out[column] += *in++;
        }
        if (!strips_advance(strips, error)) return false;
    }
    return true;
}

/* Brings the shifts to unbinned pixels, or to 0 if they do not help. Returns whether they do. */
static bool accept(const Selection *selection, const char *direction, double *shifts) {
    double squares = 0, largest = 0;
    for (int view = 0; view < selection->views; view++) squares += shifts[view] * shifts[view] / selection->views;
    const bool improves = squares > LEAST_SHIFT * LEAST_SHIFT;
    for (int view = 0; view < selection->views; view++) {
        shifts[view] *= improves ? selection->binning : 0;
        largest = fmax(largest, fabs(shifts[view]));
    }
    if (improves)
        log_info("%s shifts of %.2f pixels RMS, and at most %.2f", direction, sqrt(squares) * selection->binning,
                 largest);
    else
        log_warning("geometry.align found no %s shifts that make the views agree better, and applies none: the sample "
                    "kept still, or shows too little to follow",
                    direction);
    return improves;
}

static bool align_vertically(Aligner *self, double *shifts, Error *error) {
    Selection *selection = &self->input.selection;
    const int count = selection->binned_rows;
    int *rows = heap_allocate(&self->heap, count, sizeof *rows, error);
    self->profiles = allocate_within_cap(self, (int64_t)count * selection->views, error);
    if (!rows || !self->profiles) return false;
    for (int row = 0; row < count; row++) rows[row] = row;
    if (!plan_sinograms(self, rows, count, error)) return false;
    const Profiles profiles = {.views = selection->views,
                               .rows = count,
                               .values = self->profiles,
                               .half_acquisition = self->plan->geometry.overlap.direction != 0};
    if (!stream_sinograms(self, (Sink){.take = take_profile, .context = self, .depth = 1}, error) ||
        !measure_vertical_shifts(&profiles, self->resources->pool, shifts, error))
        return false;
    self->moved[SHIFT_VERTICAL] = accept(selection, "vertical", shifts);
    selection->vertical_shifts = shifts;
    return true;
}

/* Bands are spread over the rows that every view has, or else the middle half. */
static int choose_band_rows(Aligner *self, int *rows) {
    const Selection *selection = &self->input.selection;
    double reach = 0;
    for (int view = 0; view < selection->views; view++) reach = fmax(reach, fabs(selection->vertical_shifts[view]));
    reach = reach / selection->binning + fabs(sin(self->start->tilt_deg * M_PI / 180)) * selection->width / 2;
    const int margin = min_int((int)ceil(reach), selection->binned_rows / 4),
              height = selection->binned_rows - 2 * margin;
    const int count = self->bands.count = min_int(height, MOST_BANDS);
    self->band_rows = min_int(height / count, MOST_BAND_ROWS);
    for (int i = 0; i < count * self->band_rows; i++)
        rows[i] =
            margin + ((2 * (i / self->band_rows) + 1) * height / count - self->band_rows) / 2 + i % self->band_rows;
    return count * self->band_rows;
}

/* The buffers of the pass before would count towards the caps. */
static MatchingDevice take_first_device(Resources *resources) {
    Devices *devices = &resources->devices;
    devices_free_buffers(devices);
    const OpenDevice *first = &devices->list[0];
    const int64_t on_card = resources->gpu_memory ? resources->gpu_memory / first->sharers : INT64_MAX;
    return (MatchingDevice){.device = first->device,
                            .memory =
                                devices->backend->on_host ? resources->host_memory - resources->cache.bytes : on_card};
}

static bool align_horizontally(Aligner *self, double *shifts, Error *error) {
    Selection *selection = &self->input.selection;
    selection->shifts = shifts;
    Bands *bands = &self->bands;
    int rows[MOST_BANDS * MOST_BAND_ROWS];
    if (!plan_sinograms(self, rows, choose_band_rows(self, rows), error)) return false;
    bands->geometry = &self->plan->geometry;
    bands->binning = band_binning(bands->geometry);
    bands->columns = selection->width / bands->binning;
    bands->values = allocate_within_cap(self, (int64_t)bands->count * selection->views * bands->columns, error);
    if (!bands->values ||
        !stream_sinograms(self, (Sink){.take = take_band, .context = self, .depth = self->band_rows}, error))
        return false;
    if (!measure_horizontal_shifts(bands, take_first_device(self->resources), shifts, error)) return false;
    accept(selection, "horizontal", shifts);
    return true;
}

/* Keeps a thousandth of a pixel. Adding 0 turns -0 into 0. */
static double rounded(double shift) {
    return round(1000 * shift) / 1000 + 0.0;
}

/* The profiles are those of views turned back by the tilt t, where a horizontal shift h looks like a rise of h sin t.
 */
static void list_shifts(const Aligner *self, ViewShifts *shifts) {
    const Selection *selection = &self->input.selection;
    const Align align = self->settings.geometry.align;
    const double tilt = self->start->tilt_deg * M_PI / 180;
    for (int view = 0; view < selection->views; view++) {
        const double horizontal = selection->shifts[view];
        double vertical = selection->vertical_shifts[view];
        if (align == ALIGN_BOTH && self->moved[SHIFT_VERTICAL])
            vertical = (vertical - horizontal * sin(tilt)) / cos(tilt);
        shifts->pixels[SHIFT_HORIZONTAL][selection->frames[view]] =
            align & ALIGN_HORIZONTAL ? rounded(horizontal) : horizontal;
        shifts->pixels[SHIFT_VERTICAL][selection->frames[view]] = align & ALIGN_VERTICAL ? rounded(vertical) : vertical;
    }
    shifts->known = true;
}

static bool align_views(Aligner *self, ViewShifts *shifts, Error *error) {
    const Align align = self->settings.geometry.align;
    const int views = self->input.selection.views;
    double *horizontal = heap_allocate(&self->heap, views, sizeof(double), error),
           *vertical = heap_allocate(&self->heap, views, sizeof(double), error);
    if (!horizontal || !vertical || (align & ALIGN_VERTICAL && !align_vertically(self, vertical, error)) ||
        (align & ALIGN_HORIZONTAL && !align_horizontally(self, horizontal, error)))
        return false;
    list_shifts(self, shifts);
    return true;
}

/* Its stages stay out of the run's timings. */
bool alignment_measure(const Input *input, const AutoValues *start, Resources *resources, ViewShifts *shifts,
                       Error *error) {
    const double started = clock_seconds();
    Aligner *self = allocate(1, sizeof *self, error);
    if (!self) return false;
    *self = (Aligner){.settings = *input->settings, .input = *input, .start = start, .resources = resources};
    self->settings.output.content = CONTENT_VOLUME;
    self->input.settings = &self->settings;
    Timings *timings = resources->timings;
    const int64_t host_memory = resources->host_memory;
    resources->timings = NULL;
    const bool ok = align_views(self, shifts, error);
    resources->timings = timings;
    resources->host_memory = host_memory;
    plan_destroy(self->plan);
    heap_free(&self->heap);
    free(self);
    timings_add(timings, "align", clock_seconds() - started);
    return ok;
}
