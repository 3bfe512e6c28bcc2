// The state of one CUDA worker, and the checks that every call goes through.
#pragma once

#include <cuda_runtime.h>
#include <cufft.h>

extern "C" {
#include "backend/arena.h"
}

// A batch of transforms, planned on first use and kept while its shape stays the same.
struct FftPlan {
    bool made;
    cufftHandle handle;
    cufftType type;
    int height, width, batch;
};

// The views in the order in which the GPU sums them: by PatchSharing, each kind filled up to whole steps.
struct Slots {
    int count;
    int kind_ends[4];
    const Ray *rays;
    const ViewWeight *weights;
};

struct FilterBuffers {
    int batch; // transforms
    const float2 *response, *ends;
    float2 *spectra;
    float4 *end_values; // per transform: first and last of one view, then of the other
    unsigned *peaks;    // per slice, the bits of its largest magnitude
    void *packed;       // filtered views, as the backprojector in use reads them
};

struct PhaseBuffers {
    int batch; // views
    float *frames;
    float2 *spectra;
    FftPlan forward, inverse;
};

struct SortBuffers {
    float *keys;
    int *values;
    void *scratch;
    size_t scratch_bytes;
};

struct Interval {
    cudaEvent_t start, stop;
    Stage stage; // STAGE_NONE once reported
};

struct CudaDevice : Device {
    int number;
    int capability, shared_bytes; // 90 for sm_90; the most shared memory that a block can have
    bool debug;
    cudaStream_t lanes[2];
    cudaEvent_t fences[FENCE_COUNT];
    Interval intervals[256];
    int next_interval;
    Interval *open_interval;

    const Plan *plan;
    bool tensor_cores;
    Slots slots;
    FilterBuffers filter;
    FftPlan filter_fft;
    PhaseBuffers phase;
    SortBuffers sort;

    cudaStream_t stream() const {
        return lanes[LANE_COMPUTE];
    }
};

inline CudaDevice *cuda_of(Device *device) {
    return static_cast<CudaDevice *>(device);
}

[[nodiscard]] bool succeeded(const CudaDevice *device, cudaError_t result, const char *what, Error *error);

// Both need `device` and `error` in scope, and leave the function with false on a failure.
#define CUDA_TRY(call)                                                                                                 \
    do {                                                                                                               \
        if (!succeeded(device, call, #call, error)) return false;                                                      \
    } while (0)
#define KERNEL_TRY(name)                                                                                               \
    do {                                                                                                               \
        if (!launched(device, name, error)) return false;                                                              \
    } while (0)

// Checks the last launch. With RECON_DEBUG set it also waits for it, so that a fault names its kernel.
[[nodiscard]] bool launched(const CudaDevice *device, const char *kernel, Error *error);

// Makes the device current on this thread.
[[nodiscard]] bool select(const CudaDevice *device, Error *error);
[[nodiscard]] bool enter_stage(Device *device, Stage stage, Error *error);

// The stages, one file each. They run in the compute lane, after enter_stage() has selected the device.
void add_pointwise_stages(Backend *backend);
void prepare_reconstruct(CudaDevice *device, const Workload *workload, Arena *arena);
void prepare_phase(CudaDevice *device, const Workload *workload, Arena *arena);
void prepare_sort(CudaDevice *device, const Workload *workload, Arena *arena);
bool run_reconstruct(Device *device, const ReconstructJob *job, Error *error);
bool run_phase(Device *device, const PhaseJob *job, Error *error);
bool run_sort_columns(Device *device, const RingJob *job, Error *error);
bool run_blur(Device *device, const BlurJob *job, Error *error);
bool run_tv_pass(Device *device, const TvJob *job, Error *error);
