/* Total-variation denoising, one pass after another. A thread takes a band of lines up through the slices, and works
 * out `lead` again for the line below its band. */
#include <string.h>

#include "cpu/primitives.h"

enum { BAND_LINES = 8, LEAD_LINES = BAND_LINES + 1 };

/* Scratch lines have room for one pixel past the end. */
static int64_t scratch_pitch(const TvJob *job) {
    return job->noisy.line_stride + 16;
}

static int64_t thread_bytes(const TvJob *job) {
    return (4 * LEAD_LINES + 1) * scratch_pitch(job) * (int64_t)sizeof(float);
}

int64_t cpu_tv_scratch(const Device *device, const TvJob *job) {
    return scratch_for_threads(device, thread_bytes(job));
}

/* Input state i is slice slices.first + i, and output state i the slice before it. */
typedef struct {
    const TvJob *job;
    TvStep step;
    const float *in, *carry_in;
    float *out, *carry_out;
    Span slices; /* may be empty when `ends` */
    bool starts; /* nothing precedes the first input: there is no carry, and no output state 0 */
    bool ends;   /* nothing follows the last input: it too is completed */
} Pass;

/* A band after the primal update. u and lead start at the band's first line; p is the whole slice's. */
typedef struct {
    const float *u, *lead, *p;
    int64_t pitch;
} HalfDone;

typedef struct {
    const TvJob *job;
    const Pass *pass;
    int first, lines;
    Span inside[LEAD_LINES]; /* empty below the area */
    const float *zeros;
} Band;

static Span inside_span(const TvJob *job, int y) {
    Span span = {0, span_length(job->area.x)};
    while (span.first < span.end && !tv_inside(job, span.first, y)) span.first++;
    while (span.first < span.end && !tv_inside(job, span.end - 1, y)) span.end--;
    return span;
}

static void update_primal(const Band *band, int line, const float *state, const float *noisy, const float *p_before,
                          float *restrict updated, float *restrict lead) {
    const TvStep step = band->pass->step;
    const Span span = band->inside[line];
    if (span.first == span.end) return;
    const int64_t field = band->job->noisy.plane_stride, pitch = band->job->noisy.line_stride,
                  at = (band->first + line) * pitch;
    const float *u = state + at, *f = noisy + at, *px = u + TV_PX * field, *py = u + TV_PY * field,
                *pz = u + TV_PZ * field;
    const float *py_above = at ? py - pitch : band->zeros,
                *pz_before = p_before ? p_before + 2 * field + at : band->zeros;
    int x = span.first;
    updated[x] = tv_primal(&step, u[x], f[x], px[x], py[x] - py_above[x], pz[x] - pz_before[x]);
    for (x++; x < span.end; x++)
        updated[x] = tv_primal(&step, u[x], f[x], px[x] - px[x - 1], py[x] - py_above[x], pz[x] - pz_before[x]);
    for (x = span.first; x < span.end; x++) lead[x] = tv_lead(&step, updated[x], u[x]);
}

/* A neighbour that is not there is given as the pixel itself. */
static void dual_run(const TvStep step, Span run, const float *p, int64_t field, const float *lead, const float *right,
                     const float *below, const float *after, float *restrict px, float *restrict py,
                     float *restrict pz) {
    for (int x = run.first; x < run.end; x++) {
        const TvDual dual = tv_dual(&step, (TvDual){p[x], p[field + x], p[2 * field + x]}, right[x] - lead[x],
                                    below[x] - lead[x], after[x] - lead[x]);
        px[x] = dual.x;
        py[x] = dual.y;
        pz[x] = dual.z;
    }
}

static void update_dual(const Band *band, const HalfDone *done, const HalfDone *after, float *state) {
    const int64_t field = band->job->noisy.plane_stride;
    for (int line = 0; line < band->lines; line++) {
        const Span span = band->inside[line], under = band->inside[line + 1];
        const int64_t at = (band->first + line) * band->job->noisy.line_stride;
        const float *lead = done->lead + line * done->pitch;
        float *out = state + at;
        memcpy(out + span.first, done->u + line * done->pitch + span.first, (size_t)span_length(span) * sizeof(float));
        for (Span run = {span.first, span.first}; run.first < span.end; run.first = run.end) {
            const bool has_below = run.first >= under.first && run.first < under.end,
                       has_right = run.first + 1 < span.end;
            const int change = run.first < under.first ? under.first : has_below ? under.end : span.end;
            run.end = has_right ? min_int(change, span.end - 1) : span.end;
            dual_run(band->pass->step, run, done->p + at, field, lead, lead + has_right,
                     has_below ? lead + done->pitch : lead, after->lead + line * after->pitch, out + TV_PX * field,
                     out + TV_PY * field, out + TV_PZ * field);
        }
    }
}

static void store_carry(const Band *band, const HalfDone *done) {
    const int64_t field = band->job->noisy.plane_stride;
    for (int line = 0; line < band->lines; line++) {
        const Span span = band->inside[line];
        const int64_t at = (band->first + line) * band->job->noisy.line_stride + span.first,
                      own = line * done->pitch + span.first;
        const float *const fields[TV_CARRY_FIELDS] = {done->u + own, done->p + at, done->p + field + at,
                                                      done->p + 2 * field + at, done->lead + own};
        for (int i = 0; i < TV_CARRY_FIELDS; i++)
            memcpy(band->pass->carry_out + i * field + at, fields[i], (size_t)span_length(span) * sizeof(float));
    }
}

static bool pass_band(void *context, int item, int thread, Error *error) {
    (void)error;
    const Pass *pass = context;
    const TvJob *job = pass->job;
    const int64_t pitch = scratch_pitch(job), field = job->noisy.plane_stride;
    float *scratch = scratch_of_thread(job->scratch, thread_bytes(job), thread);
    memset(scratch, 0, (size_t)pitch * sizeof *scratch);
    Band band = {.job = job, .pass = pass, .first = item * BAND_LINES, .zeros = scratch};
    band.lines = min_int(BAND_LINES, span_length(job->area.y) - band.first);
    for (int line = 0; line <= band.lines; line++) band.inside[line] = inside_span(job, band.first + line);

    const float *carry = pass->carry_in + band.first * job->noisy.line_stride;
    HalfDone done = {carry, carry + TV_LEAD * field, pass->carry_in + TV_PX * field, job->noisy.line_stride};
    int64_t slot = 0;
    for (; slot < span_length(pass->slices); slot++) {
        const float *state = pass->in + slot * TV_STATE_FIELDS * field,
                    *noisy = line_of(&job->noisy, pass->slices.first + (int)slot, 0);
        const bool follows = slot > 0 || !pass->starts;
        float *updated = scratch + (1 + slot % 2 * 2 * LEAD_LINES) * pitch, *lead = updated + LEAD_LINES * pitch;
        for (int line = 0; line <= band.lines; line++)
            update_primal(&band, line, state, noisy, follows ? done.p : NULL, updated + line * pitch,
                          lead + line * pitch);
        const HalfDone next = {updated, lead, state + TV_PX * field, pitch};
        if (follows) update_dual(&band, &done, &next, pass->out + slot * TV_STATE_FIELDS * field);
        done = next;
    }
    if (pass->ends)
        update_dual(&band, &done, &done, pass->out + slot * TV_STATE_FIELDS * field);
    else
        store_carry(&band, &done);
    return true;
}

/* Chosen so that the last pass writes states[0]. */
static float *input_of(const TvJob *job, int pass, int slot) {
    return job->states[(job->passes - pass) % 2] + job->noisy.plane_stride * TV_STATE_FIELDS * slot;
}

/* u = f, p = 0. */
static bool seed_band(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    const TvJob *job = context;
    const int first = item * BAND_LINES, lines = min_int(BAND_LINES, span_length(job->area.y) - first);
    const size_t bytes = (size_t)(lines * job->noisy.line_stride) * sizeof(float);
    for (int slice = job->fresh.first; slice < min_int(job->fresh.end, job->volume.end); slice++) {
        float *state = input_of(job, 0, slice - job->fresh.first) + first * job->noisy.line_stride;
        memcpy(state, line_of(&job->noisy, slice, first), bytes);
        for (int field = TV_PX; field < TV_STATE_FIELDS; field++)
            memset(state + field * job->noisy.plane_stride, 0, bytes);
    }
    return true;
}

bool cpu_tv_passes(Device *device, const TvJob *job, Error *error) {
    const int bands = divide_up(span_length(job->area.y), BAND_LINES);
    if (!pool_run(device->pool, bands, seed_band, (void *)job, error)) return false;
    for (int n = 0; n < job->passes; n++) {
        const Span busy = tv_busy_slices(job, n, 1);
        if (busy.first >= busy.end) continue;
        const int slot = busy.first - (job->fresh.first - n);
        Pass pass = {.job = job,
                     .step = job->steps[n],
                     .in = input_of(job, n, slot),
                     .carry_in = tv_old_carry(job, n),
                     .out = input_of(job, n + 1, slot),
                     .carry_out = tv_new_carry(job, n),
                     .slices = {busy.first, min_int(busy.end, job->volume.end)},
                     .starts = busy.first == job->volume.first,
                     .ends = busy.end > job->volume.end};
        if (!pool_run(device->pool, bands, pass_band, &pass, error)) return false;
    }
    return true;
}
