/* What a back end offers: memory, ordering, and primitives that each do one job. Others decide what runs when. */
#pragma once

#include "base/pool.h"
#include "base/timings.h"
#include "primitives/backproject.h"
#include "primitives/blur.h"
#include "primitives/divergent.h"
#include "primitives/filter.h"
#include "primitives/mix_lines.h"
#include "primitives/phase.h"
#include "primitives/project.h"
#include "primitives/resample_views.h"
#include "primitives/sort.h"
#include "primitives/tv.h"

typedef struct Backend Backend;
typedef struct Arena Arena;

/* The start of each back end's own state. One per worker. */
typedef struct {
    const Backend *backend;
    char name[128];
    Pool *pool;       /* for a back end that computes on the host */
    Timings *timings; /* may be NULL */
} Device;

/* Work within a lane is done in order. A fence marks a place in one, for another lane or the host to wait for. */
typedef enum { LANE_UPLOAD, LANE_COMPUTE } Lane;
enum { FENCE_RAW_USED, FENCE_BLOCK, FENCE_OUTPUT = FENCE_BLOCK + 2, FENCE_COUNT = FENCE_OUTPUT + 2 };

/* `lines` pieces of `bytes` each. */
typedef struct {
    void *to;
    const void *from;
    int64_t to_stride, from_stride, bytes;
    int lines;
} Copy;

/* One thread drives a device; wait() and the downloads may come from any. */
struct Backend {
    bool on_host; /* its memory is the host's */
    int best_slab;
    int best_side; /* of a square of pixels whose backprojection keeps a device busy */

    /* How many devices there are. None is a failure, with the reason. NULL on the host. */
    bool (*count)(int *count, Error *error);
    Device *(*open)(int number, Error *error);
    void (*close)(Device *device);

    int64_t (*free_bytes)(Device *device);
    void *(*allocate)(Device *device, int64_t bytes, Error *error);
    void (*release)(Device *device, void *memory, int64_t bytes);
    /* Makes host memory quick to copy from and to. Failing to is no error. NULL on the host. */
    void (*pin)(Device *device, void *memory, int64_t bytes);
    void (*unpin)(Device *device, void *memory);

    /* A copy in either direction, after all earlier work, that is complete on return. */
    bool (*transfer)(Device *device, void *to, const void *from, int64_t bytes, Error *error);
    bool (*clear)(Device *device, void *memory, int64_t bytes, Error *error);
    bool (*upload)(Device *device, const Copy *copy, Error *error);
    /* Outside the lanes, and complete once the same thread has awaited it. Both are NULL on the host. */
    bool (*download)(Device *device, void *to, const void *from, int64_t bytes, Error *error);
    bool (*await_downloads)(Device *device, Error *error);
    bool (*signal)(Device *device, Lane lane, int fence, Error *error);
    bool (*follow)(Device *device, Lane lane, int fence, Error *error);
    bool (*wait)(Device *device, int fence, Error *error);
    /* Waits for all work and reports its times. */
    bool (*drain)(Device *device, Error *error);
    /* Later work in the compute lane is timed as `stage`, or with NULL not at all. Every primitive follows such a call.
     */
    bool (*enter)(Device *device, const char *stage, Error *error);

    /* The primitives. `formula` is a place in the list of formulas/list.h, and `job` is of that formula's type. */
    bool (*pointwise)(Device *device, int formula, const void *job, Error *error);
    bool (*blur)(Device *device, const BlurJob *job, Error *error);
    bool (*mix_lines)(Device *device, const MixLinesJob *job, Error *error);
    bool (*phase)(Device *device, const PhaseJob *job, Error *error);
    bool (*sort)(Device *device, const SortJob *job, Error *error);
    bool (*tv_passes)(Device *device, const TvJob *job, Error *error);
    bool (*filter)(Device *device, const FilterJob *job, Error *error);
    bool (*resample_views)(Device *device, const ResampleViewsJob *job, Error *error);
    bool (*backproject)(Device *device, const BackprojectJob *job, Error *error);
    bool (*divergent)(Device *device, const DivergentJob *job, Error *error);
    bool (*to_halves)(Device *device, const HalvesJob *job, Error *error); /* NULL where they gain nothing */
    bool (*project)(Device *device, const ProjectJob *job, Error *error);

    /* The bytes that `job->scratch` must have, for this job and any smaller one. Only its sizes are read. */
    int64_t (*phase_scratch)(const Device *device, const PhaseJob *job);
    int64_t (*sort_scratch)(const Device *device, const SortJob *job);
    int64_t (*tv_scratch)(const Device *device, const TvJob *job);
    int64_t (*filter_scratch)(const Device *device, const FilterJob *job);
    PackedViews (*reserve_views)(const ViewTable *table, Arena *arena);
    Projector (*reserve_projector)(const ProjectorTable *table, Arena *arena);
};

/* Ends the timing of a stage. */
static inline bool leave_stage(Device *device, Error *error) {
    return device->backend->enter(device, NULL, error);
}

/* The header of an operator or method declares apply_NAME(), which evaluates its NAME_at(job, plane, line, column) at
 * every point of job->extent. formulas/list.h lists the formulas. */
#define DECLARE_FORMULA(name, Job) bool apply_##name(Device *device, const Job *job, Error *error) MUST_CHECK

const Backend *cpu_backend(void);

/* NULL in a build without CUDA. */
const Backend *cuda_backend(void);
