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

struct Interval {
    cudaEvent_t start, stop;
    const char *stage; // null once reported
};

struct CudaDevice : Device {
    int number;
    int capability, shared_bytes; // 90 for sm_90; the most shared memory that a block can have
    bool debug;
    cudaStream_t lanes[2];
    cudaEvent_t fences[FENCE_COUNT], idle;
    Interval intervals[256];
    int next_interval;
    Interval *open_interval;

    FftPlan filter_fft, phase_forward, phase_inverse;

    cudaStream_t stream() const {
        return lanes[LANE_COMPUTE];
    }
};

inline CudaDevice *cuda_of(Device *device) {
    return static_cast<CudaDevice *>(device);
}

inline const CudaDevice *cuda_of(const Device *device) {
    return static_cast<const CudaDevice *>(device);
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

// The primitives, as backend/backend.h describes them. They run in the compute lane, after enter() has selected the
// device.
bool cuda_pointwise(Device *device, int formula, const void *job, Error *error);
bool cuda_blur(Device *device, const BlurJob *job, Error *error);
bool cuda_mix_lines(Device *device, const MixLinesJob *job, Error *error);
bool cuda_phase(Device *device, const PhaseJob *job, Error *error);
bool cuda_sort(Device *device, const SortJob *job, Error *error);
bool cuda_tv_passes(Device *device, const TvJob *job, Error *error);
bool cuda_filter(Device *device, const FilterJob *job, Error *error);
bool cuda_resample_views(Device *device, const ResampleViewsJob *job, Error *error);
bool cuda_backproject(Device *device, const BackprojectJob *job, Error *error);
bool cuda_divergent(Device *device, const DivergentJob *job, Error *error);
bool cuda_to_halves(Device *device, const HalvesJob *job, Error *error);
bool cuda_project(Device *device, const ProjectJob *job, Error *error);

int64_t cuda_phase_scratch(const Device *device, const PhaseJob *job);
int64_t cuda_sort_scratch(const Device *device, const SortJob *job);
int64_t cuda_tv_scratch(const Device *device, const TvJob *job);
int64_t cuda_filter_scratch(const Device *device, const FilterJob *job);
PackedViews cuda_reserve_views(const ViewTable *table, Arena *arena);
Projector cuda_reserve_projector(const ProjectorTable *table, Arena *arena);
