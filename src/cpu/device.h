/* The state of one CPU worker. Its stages run on the shared pool and are complete when they return. */
#ifndef RECON_CPU_DEVICE_H
#define RECON_CPU_DEVICE_H

#include <fftw3.h>

#include "backend/arena.h"

/* Slices are the vector lanes, so backprojection needs no gathers. Filtered views are [view][bin][lane]. */
enum { LANES = 16, MOST_CHUNK_VIEWS = 512 };

/* An equal, aligned part for each thread of the pool. */
typedef struct {
    char *base;
    int64_t stride;
} Scratch;

typedef struct {
    Device device;
    Stage stage;
    double stage_started;

    const Plan *plan;
    Pool *pool;
    int chunk_views;
    float *filtered;
    Scratch filter_scratch, phase_scratch, sort_scratch, tv_scratch;
    fftwf_plan filter_forward, filter_inverse, phase_forward, phase_inverse;
} CpuDevice;

static inline CpuDevice *cpu_of(Device *device) {
    return (CpuDevice *)device;
}

static inline void *scratch_of(const Scratch *scratch, int thread) {
    return scratch->base + thread * scratch->stride;
}

Scratch cpu_take_scratch(const CpuDevice *device, int64_t bytes, Arena *arena);
bool cpu_enter(Device *device, Stage stage, Error *error);

/* Calls `task` on every line of the extent, in parallel. */
typedef void (*LineTask)(const void *job, int plane, int line, int thread);
bool cpu_each_line(Device *device, const Extent *extent, LineTask task, const void *job, Error *error) MUST_CHECK;

/* Views `views` of up to LANES slices of the job. */
typedef struct {
    const CpuDevice *device;
    const ReconstructJob *job;
    Span slices, views;
} Chunk;

bool cpu_filter_chunk(Chunk *chunk, Error *error) MUST_CHECK;
bool cpu_backproject_chunk(Chunk *chunk, Error *error) MUST_CHECK;

/* The widest vectors that this processor has, unless RECON_CPU_VECTORS names narrower ones. All give the same sums. */
const char *cpu_vector_name(void);

/* FFTW's planner is not thread-safe: these run on the main thread only. */
void cpu_prepare_filter(CpuDevice *device, const Workload *workload, Arena *arena);
void cpu_prepare_phase(CpuDevice *device, const Workload *workload, Arena *arena);
void cpu_prepare_sort(CpuDevice *device, const Workload *workload, Arena *arena);
void cpu_prepare_tv(CpuDevice *device, Arena *arena);

void cpu_add_pointwise_stages(Backend *backend);
bool cpu_phase(Device *device, const PhaseJob *job, Error *error);
bool cpu_blur(Device *device, const BlurJob *job, Error *error);
bool cpu_sort_columns(Device *device, const RingJob *job, Error *error);
bool cpu_tv_pass(Device *device, const TvJob *job, Error *error);

#endif
