/* From line integrals to counts. Every random number is a hash of its place, so threads do not change the scan. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sample.h"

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

static inline uint32_t hash(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x85ebca6bU;
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    return x ^ (x >> 16);
}

static uint32_t mix(uint32_t key, int value) {
    return hash(key + 0x9e3779b9U * (uint32_t)(value + 1));
}

static double uniform(uint32_t bits) {
    return bits / 4294967296.0;
}

/* The sum of four uniform bytes, scaled to variance 1. */
static inline float nearly_normal(uint32_t bits) {
    const int sum = (int)((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24));
    return (float)(sum - 510) * (1 / 147.8F);
}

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
        const uint32_t key = mix(mix(hash((uint32_t)sample->seed), FRAME_KINDS), column);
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

static void add_zingers(const Sample *sample, uint32_t key, float *signal) {
    const int count = (int)(sample->zingers * sample->width + uniform(key));
    for (int i = 0; i < count; i++) signal[mix(key, i) % (uint32_t)sample->width] += ZINGER_COUNTS;
}

/* The row's signal above the dark level. */
static void expose_row(const Detector *detector, int index, int row, const float *body, float *signal) {
    const Sample *sample = detector->sample;
    const float level = detector->kind == FRAME_DARK ? 0 : beam_profile(row, sample->rows);
    if (detector->kind == FRAME_VIEW) {
        memcpy(signal, body, (size_t)sample->width * sizeof *signal);
        phantom_add_balls(sample, index, row, signal);
        for (int column = 0; column < sample->width; column++)
            signal[column] = level * detector->striped_beam[column] * transmission(signal[column]);
    } else {
        for (int column = 0; column < sample->width; column++) signal[column] = level * detector->beam[column];
    }
    const uint32_t key = mix(mix(mix(hash((uint32_t)sample->seed), (int)detector->kind), index), row);
    if (sample->noise > 0) add_noise(sample, key, signal);
    if (detector->kind == FRAME_VIEW) add_zingers(sample, mix(key, 0), signal);
}

static bool record_frame(void *context, int index, int thread, Error *error) {
    const Detector *detector = context;
    const Sample *sample = detector->sample;
    const int64_t width = sample->width;
    float *body = detector->lines + 2 * width * thread, *signal = body + width;
    uint16_t *frame = detector->frames + width * sample->rows * thread;
    phantom_project_body(sample, index, body);
    for (int row = 0; row < sample->rows; row++) {
        expose_row(detector, index, row, body, signal);
        for (int column = 0; column < width; column++)
            frame[row * width + column] = (uint16_t)clamp_int((int)(signal[column] + DARK_COUNTS + 0.5F), 0, 65535);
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
