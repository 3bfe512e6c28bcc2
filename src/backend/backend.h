/* What a back end offers: memory, ordering, and the stages. The pipeline decides what runs when, for both. */
#ifndef RECON_BACKEND_BACKEND_H
#define RECON_BACKEND_BACKEND_H

#include "backend/timings.h"
#include "plan/plan.h"
#include "stages/blur.h"
#include "stages/phase.h"
#include "stages/pointwise.h"

typedef struct Backend Backend;
typedef struct Arena Arena;

/* The start of each back end's own state. One per worker. */
typedef struct {
    const Backend *backend;
    char name[128];
    Timings *timings; /* may be NULL */
} Device;

/* The largest jobs that a device must be ready for. */
typedef struct {
    int slab;                        /* slices */
    PhaseFrame phase_frame;          /* zero without Paganin */
    int sorted_lines, sorted_stride; /* zero without `stripes` */
} Workload;

/* Work within a lane is done in order. A fence marks a place in one, for another lane or the host to wait for. */
typedef enum { LANE_UPLOAD, LANE_COMPUTE } Lane;
enum { FENCE_RAW_USED, FENCE_BLOCK, FENCE_SLAB = FENCE_BLOCK + 2, FENCE_COUNT = FENCE_SLAB + 2 };

/* `lines` pieces of `bytes` each. */
typedef struct {
    void *to;
    const void *from;
    int64_t to_stride, from_stride, bytes;
    int lines;
} Copy;

#define DECLARE_STAGE(name, Job)                                                                                       \
    bool (*name)(Device * device, const Job *job, Error *error); /* NOLINT(bugprone-macro-parentheses) */

/* One thread drives a device; wait() and the downloads may come from any. */
struct Backend {
    const char *name;
    bool on_host; /* its memory is the host's */
    int best_slab;

    /* How many devices there are. None is a failure, with the reason. */
    bool (*count)(int *count, Error *error);
    Device *(*open)(int number, Error *error);
    void (*close)(Device *device);

    int64_t (*free_bytes)(Device *device);
    void *(*allocate)(Device *device, int64_t bytes, Error *error);
    void (*release)(Device *device, void *memory, int64_t bytes);
    /* Makes host memory quick to copy from and to. Failing to is no error. NULL on the host. */
    void (*pin)(Device *device, void *memory, int64_t bytes);
    void (*unpin)(Device *device, void *memory);

    /* Takes the device's own buffers from `arena`, which may be only measuring. The plan and pool outlive their use. */
    void (*prepare)(Device *device, const Plan *plan, const Workload *workload, Pool *pool, Arena *arena);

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
    /* Later work in the compute lane is timed as `stage`. */
    bool (*enter)(Device *device, Stage stage, Error *error);

    POINTWISE_STAGES(DECLARE_STAGE)
    DECLARE_STAGE(phase, PhaseJob)
    DECLARE_STAGE(blur, BlurJob)
    DECLARE_STAGE(mix_lines, MixLinesJob)
    /* Sorts each line of `sorted` stably and fills `order`. Their slots start at the extent's first plane. */
    DECLARE_STAGE(sort_columns, RingJob)
    DECLARE_STAGE(reconstruct, ReconstructJob)
    DECLARE_STAGE(tv_pass, TvJob)
};

const Backend *cpu_backend(void);

/* NULL in a build without CUDA. */
const Backend *cuda_backend(void);

#endif
