/* From line integrals to counts. */
#include <math.h>
#include <stdlib.h>

#include "random.h"

static const float OPEN_COUNTS = 40000, DARK_COUNTS = 100, ZINGER_COUNTS = 20000;

typedef struct {
    const Sample *sample;
    FrameStore store;
    void *context;
    FrameKind kind;
    float *beam, *striped_beam; /* per column; only the views have stripes, so the flats leave them in */
    float *lines;               /* per thread: the body's projection, and the row in the making */
    uint16_t *frames;           /* one per thread */
} Detector;

/* exp(-x) = exp(-x/8)^8 by Taylor's series, which vectorises; within 1e-5 for x up to 2. */
static inline float transmission(float x) {
    const float y = x * -0.125F;
    float e = 1 + y * (1 + y * (1 / 2.0F + y * (1 / 6.0F + y * (1 / 24.0F + y * (1 / 120.0F)))));
    e *= e;
    e *= e;
    return e * e;
}

/* The beam is a fifth weaker at the detector's edges. */
static float beam_profile(int index, int count) {
    const double t = (2 * index + 1.0) / count - 1;
    return (float)(1 - 0.2 * t * t);
}

static void shape_beam(const Detector *detector) {
    const Sample *sample = detector->sample;
    for (int column = 0; column < sample->width; column++) {
        const uint32_t key = stream_key(sample, STREAM_STRIPES, column);
        const double gain_error = uniform(key) < 0.2 ? sample->stripes * (2 * uniform(mix(key, 0)) - 1) : 0;
        detector->beam[column] = OPEN_COUNTS * beam_profile(column, sample->width);
        detector->striped_beam[column] = detector->beam[column] * (float)(1 + gain_error);
    }
}

/* Photon noise: its variance is proportional to the signal. */
static void add_noise(const Sample *sample, uint32_t key, float *signal) {
    const float scale = (float)sample->noise * sqrtf(OPEN_COUNTS);
    for (int column = 0; column < sample->width; column++)
        signal[column] += scale * sqrtf(signal[column]) * nearly_normal(hash(key + (uint32_t)column));
}

/* A zinger is a square, so a row also has those that start in the rows above it. */
static void add_zingers(const Sample *sample, uint32_t frame_key, int row, float *signal) {
    const int size = sample->zinger_size;
    for (int top = row - size + 1; top <= row; top++) {
        const uint32_t key = mix(mix(frame_key, top), 0);
        const int count = (int)(sample->zingers * sample->width / (size * size) + uniform(key));
        for (int i = 0; i < count; i++) {
            const int left = (int)(mix(key, i) % (uint32_t)sample->width);
            for (int column = left; column < min_int(left + size, sample->width); column++)
                signal[column] += ZINGER_COUNTS;
        }
    }
}

/* The root q of q + hardening q^2 = p. */
static void harden(const Sample *sample, float *line) {
    for (int column = 0; column < sample->width; column++)
        line[column] *= 2 / (1 + sqrtf(1 + 4 * (float)sample->hardening * line[column]));
}

/* The row's signal above the dark level. */
static void expose_row(const Detector *detector, const Rays *rays, int row, const float *body, float *signal) {
    const Sample *sample = detector->sample;
    const float level = beam_profile(row, sample->rows);
    if (detector->kind != FRAME_VIEW) {
        const float exposed = detector->kind == FRAME_FLAT ? level * (float)sample->flat_exposure : 0;
        for (int column = 0; column < sample->width; column++) signal[column] = exposed * detector->beam[column];
        return;
    }
    phantom_project(rays, body, signal);
    if (sample->hardening > 0) harden(sample, signal);
    for (int column = 0; column < sample->width; column++)
        signal[column] = level * detector->striped_beam[column] * transmission(signal[column]);
}

static void read_out(const Detector *detector, const float *signal, int row, uint16_t *frame) {
    const Sample *sample = detector->sample;
    const int width = sample->width;
    const float dark = DARK_COUNTS * (float)(detector->kind == FRAME_DARK ? sample->dark_sum : 1);
    uint16_t *counts = frame + (int64_t)width * (sample->flipped[DOWN] ? sample->rows - 1 - row : row);
    for (int column = 0; column < width; column++)
        counts[column] = (uint16_t)clamp_int((int)(signal[column] + dark + 0.5F), 0, 65535);
    for (int left = 0, right = width - 1; sample->flipped[ACROSS] && left < right; left++, right--) {
        const uint16_t moved = counts[left];
        counts[left] = counts[right];
        counts[right] = moved;
    }
}

static bool record_frame(void *context, int index, int thread, Error *error) {
    const Detector *detector = context;
    const Sample *sample = detector->sample;
    const int64_t width = sample->width;
    const bool is_view = detector->kind == FRAME_VIEW;
    const uint32_t key = stream_key(sample, (int)detector->kind, index);
    const Pose pose = pose_in_view(sample, is_view ? index : 0);
    float *body = detector->lines + 2 * width * thread, *signal = body + width;
    uint16_t *frame = detector->frames + width * sample->rows * thread;
    for (int row = 0; row < sample->rows; row++) {
        const Rays rays = rays_of_row(sample, &pose, row);
        if (row == 0 || sample->tilt_deg != 0 || sample_crosses_rows(sample)) phantom_project_body(&rays, body);
        expose_row(detector, &rays, row, body, signal);
        if (sample->noise > 0) add_noise(sample, mix(key, row), signal);
        if (is_view) add_zingers(sample, key, row, signal);
        read_out(detector, signal, row, frame);
    }
    return detector->store(detector->context, detector->kind, index, frame, error);
}

bool detector_record(const Sample *sample, Pool *pool, FrameStore store, void *context, Error *error) {
    const int64_t width = sample->width, threads = pool_size(pool);
    Detector detector = {.sample = sample, .store = store, .context = context};
    detector.beam = allocate(2 * width * (1 + threads), sizeof(float), error);
    detector.frames = allocate(width * sample->rows * threads, sizeof(uint16_t), error);
    bool ok = detector.beam && detector.frames;
    if (ok) {
        detector.striped_beam = detector.beam + width;
        detector.lines = detector.beam + 2 * width;
        shape_beam(&detector);
    }
    for (; ok && detector.kind < FRAME_KINDS; detector.kind++)
        ok = pool_run(pool, sample_frames(sample, detector.kind), record_frame, &detector, error);
    free(detector.beam);
    free(detector.frames);
    return ok;
}
