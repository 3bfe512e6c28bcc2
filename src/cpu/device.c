#include "cpu/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS_PER_ITEM = 1 << 15 };

typedef struct {
    const Extent *extent;
    LineTask task;
    const void *job;
    int lines_per_item, items_per_plane;
} Lines;

static bool run_lines(void *context, int item, int thread, Error *error) {
    (void)error;
    const Lines *lines = context;
    const int plane = lines->extent->planes.first + item / lines->items_per_plane;
    const int first = item % lines->items_per_plane * lines->lines_per_item;
    for (int line = first; line < min_int(first + lines->lines_per_item, lines->extent->lines); line++)
        lines->task(lines->job, plane, line, thread);
    return true;
}

bool cpu_each_line(Device *device, const Extent *extent, LineTask task, const void *job, Error *error) {
    Lines lines = {.extent = extent,
                   .task = task,
                   .job = job,
                   .lines_per_item = divide_up(POINTS_PER_ITEM, min_int(extent->columns, POINTS_PER_ITEM))};
    lines.items_per_plane = divide_up(extent->lines, lines.lines_per_item);
    return pool_run(device->pool, span_length(extent->planes) * lines.items_per_plane, run_lines, &lines, error);
}

/* FFTW's planner is not thread-safe, until run/concurrent.c has it lock itself. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

void fft_pair_plan(FftPair *pair, int height, int width, void *signal, void *spectrum) {
    if (pair->height == height && pair->width == width) return;
    fft_pair_destroy(pair);
    *pair = (FftPair){.height = height, .width = width};
    pthread_mutex_lock(&planner_lock);
    if (height == 1) {
        pair->forward = fftwf_plan_dft_1d(width, signal, spectrum, FFTW_FORWARD, FFTW_ESTIMATE);
        pair->inverse = fftwf_plan_dft_1d(width, spectrum, signal, FFTW_BACKWARD, FFTW_ESTIMATE);
    } else {
        pair->forward = fftwf_plan_dft_r2c_2d(height, width, signal, spectrum, FFTW_ESTIMATE);
        pair->inverse = fftwf_plan_dft_c2r_2d(height, width, spectrum, signal, FFTW_ESTIMATE);
    }
    pthread_mutex_unlock(&planner_lock);
}

void fft_pair_destroy(FftPair *pair) {
    pthread_mutex_lock(&planner_lock);
    if (pair->forward) fftwf_destroy_plan(pair->forward);
    if (pair->inverse) fftwf_destroy_plan(pair->inverse);
    pthread_mutex_unlock(&planner_lock);
    *pair = (FftPair){0};
}

Vectors cpu_vectors(void) {
#ifdef __x86_64__
    const char *limit = getenv("RECON_CPU_VECTORS");
    const bool portable = limit && strcmp(limit, "portable") == 0, avx2 = limit && strcmp(limit, "avx2") == 0;
    if (!portable && !avx2 && __builtin_cpu_supports("avx512f")) return VECTORS_AVX512;
    if (!portable && __builtin_cpu_supports("avx2")) return VECTORS_AVX2;
#endif
    return VECTORS_PORTABLE;
}

const char *cpu_vector_name(void) {
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[cpu_vectors()];
}
