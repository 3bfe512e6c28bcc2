/* The state of one CPU worker. Its primitives run on the shared pool, and are complete when they return. */
#pragma once

#include <fftw3.h>

#include "backend/arena.h"

/* A transform and its inverse, planned on first use and kept while their shape stays the same. */
typedef struct {
    int height, width;
    fftwf_plan forward, inverse;
} FftPair;

typedef struct {
    Device device;
    const char *stage;
    double stage_started;
    FftPair filter_fft, phase_fft;
} CpuDevice;

static inline CpuDevice *cpu_of(Device *device) {
    return (CpuDevice *)device;
}

/* A job's scratch space has an equal, aligned part of `bytes` for each thread of the pool. */
static inline int64_t scratch_for_threads(const Device *device, int64_t bytes) {
    return round_up_int64(bytes, 64) * pool_size(device->pool);
}

static inline void *scratch_of_thread(void *scratch, int64_t bytes, int thread) {
    return (char *)scratch + round_up_int64(bytes, 64) * thread;
}

/* Calls `task` on every line of the extent, in parallel. */
typedef void (*LineTask)(const void *job, int plane, int line, int thread);
bool cpu_each_line(Device *device, const Extent *extent, LineTask task, const void *job, Error *error) MUST_CHECK;

/* With a height of 1, complex from `signal` to `spectrum`; else real, in place. Planning leaves the arrays alone. */
void fft_pair_plan(FftPair *pair, int height, int width, void *signal, void *spectrum);
void fft_pair_destroy(FftPair *pair);

/* The widest vectors that this processor has, unless RECON_CPU_VECTORS names narrower ones. All give the same sums. */
typedef enum { VECTORS_PORTABLE, VECTORS_AVX2, VECTORS_AVX512 } Vectors;
Vectors cpu_vectors(void);
const char *cpu_vector_name(void);
