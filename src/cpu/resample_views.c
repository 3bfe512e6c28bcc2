/* Resamples the views for each cell, with the slices as vector lanes. */
#include <string.h>

#include "cpu/primitives.h"

/* A task makes RUN directions of one cell. It goes through their views once for each STRETCH of bins, whose sums in
 * four directions stay in the L1 cache. */
enum { RUN = 32, STRETCH_GROUPS = 24, STRETCH = STRETCH_GROUPS * GROUP_BINS };
enum { READS_BEYOND_GROUPS = GROUP_READS - GROUP_PIXELS };

typedef float Bin[LANES];

/* One view's part in a stretch. */
typedef struct {
    const float *bins, *upcoming; /* the first to be read, of this view and of the next */
    int64_t step, upcoming_step;  /* in floats */
    int groups;
    float taps[GROUP_BINS][SHIFT_TAPS], shares[CUBIC_TAPS];
    float *sums[CUBIC_TAPS];
} ViewPart;

typedef void Kernel(const ViewPart *part);
#define KERNEL_FILE "cpu/resample_views_kernel.h"
#include "cpu/each_vector_width.h"

typedef struct {
    const ResampleViewsJob *job;
    Kernel *kernel;
    int cell;
    Rectangle pixels;
    Span directions, bins;
} Stretch;

static float *bin_address(const PackedViews *packed, int slot, int bin) {
    return (float *)packed->values + ((int64_t)slot * packed->stride + bin) * LANES;
}

static ViewShift shift_of(const Stretch *stretch, const SharedView *view) {
    ViewShift shift = shift_to_cell(view, stretch->job->cells, stretch->pixels);
    shift.first += shift.step * stretch->bins.first / GROUP_BINS * GROUP_PIXELS;
    return shift;
}

/* `part` comes with its groups and sums. */
static void add_view(const Stretch *stretch, const SharedView *view, const SharedView *next, ViewPart *part) {
    const PackedViews *in = &stretch->job->in;
    const ViewShift shift = shift_of(stretch, view);
    const int read = part->groups * GROUP_PIXELS + READS_BEYOND_GROUPS, last = shift.first + shift.step * (read - 1);
    _Alignas(64) Bin continued[STRETCH_GROUPS * GROUP_PIXELS + READS_BEYOND_GROUPS];
    if (filtered_bin(in, shift.first) == shift.first && filtered_bin(in, last) == last) {
        part->bins = bin_address(in, view->slot, shift.first);
        part->step = (int64_t)shift.step * LANES;
    } else {
        for (int i = 0; i < read; i++)
            memcpy(continued[i], bin_address(in, view->slot, filtered_bin(in, shift.first + shift.step * i)),
                   sizeof(Bin));
        part->bins = continued[0];
        part->step = LANES;
    }
    part->upcoming = bin_address(in, next->slot, filtered_bin(in, shift_of(stretch, next).first));
    part->upcoming_step = (int64_t)next->step * LANES;
    shift_taps(shift.fraction, part->taps);
    memcpy(part->shares, view->shares, sizeof part->shares);
    stretch->kernel(part);
}

/* A direction is complete after the views whose shares start there. */
static void resample_stretch(const Stretch *stretch) {
    const ResampleViewsJob *job = stretch->job;
    const int last_view = job->first_views[stretch->directions.end] - 1;
    const int first_bin = BIN_MARGIN + stretch->cell * job->cells.bins + stretch->bins.first;
    _Alignas(64) Bin sums[CUBIC_TAPS][STRETCH] = {0};
    ViewPart part = {.groups = span_length(stretch->bins) / GROUP_BINS};
    for (int direction = max_int(stretch->directions.first - (CUBIC_TAPS - 1), 0); direction < stretch->directions.end;
         direction++) {
        for (int i = 0; i < CUBIC_TAPS; i++) part.sums[i] = sums[(direction + i) % CUBIC_TAPS][0];
        for (int view = job->first_views[direction]; view < job->first_views[direction + 1]; view++)
            add_view(stretch, &job->views[view], &job->views[min_int(view + 1, last_view)], &part);
        if (direction >= stretch->directions.first)
            memcpy(bin_address(&job->out, job->slots[direction], first_bin), part.sums[0],
                   (size_t)span_length(stretch->bins) * sizeof(Bin));
        memset(part.sums[0], 0, sizeof sums[0]);
    }
}

/* Successive tasks read the same views, for neighbouring cells. */
static bool resample_run(void *context, int task, int thread, Error *error) {
    (void)thread, (void)error;
    Stretch stretch = *(const Stretch *)context;
    const ResampleViewsJob *job = stretch.job;
    const int cells = cell_count(job->cells, job->area), first = task / cells * RUN;
    stretch.cell = task % cells;
    stretch.pixels = pixels_of_cell(job->cells, job->area, stretch.cell);
    stretch.directions = (Span){first, min_int(first + RUN, job->out.slots)};
    if (!touches_circle(&job->circle, stretch.pixels)) return true;
    for (int bin = 0; bin < job->cells.bins; bin += STRETCH) {
        stretch.bins = (Span){bin, min_int(bin + STRETCH, job->cells.bins)};
        resample_stretch(&stretch);
    }
    return true;
}

bool cpu_resample_views(Device *device, const ResampleViewsJob *job, Error *error) {
    return pool_run(device->pool, cell_count(job->cells, job->area) * divide_up(job->out.slots, RUN), resample_run,
                    &(Stretch){.job = job, .kernel = KERNELS[cpu_vectors()]}, error);
}
