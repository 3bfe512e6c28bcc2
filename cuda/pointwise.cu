// One kernel for each formula of the operators.
#include "device.cuh"

extern "C" {
#include "formulas/list.h"
}

namespace {

constexpr int THREADS = 128, MAX_GRID = 65535;

template <class Job> using Formula = Event (*)(const Job *, int, int, int);

template <class Job, Formula<Job> formula>
__global__ void __launch_bounds__(THREADS) pointwise(const __grid_constant__ Job job) {
    const Extent &extent = job.extent;
    const int plane = extent.planes.first + blockIdx.z;
    for (int line = blockIdx.y; line < extent.lines; line += gridDim.y)
        for (int column = blockIdx.x * THREADS + threadIdx.x; column < extent.columns; column += gridDim.x * THREADS) {
            const Event event = formula(&job, plane, line, column);
            if (event == EVENT_NONE || !extent.events) continue;
            const unsigned alike = __match_any_sync(__activemask(), (int)event);
            if (threadIdx.x % 32 == __ffs(alike) - 1u)
                atomicAdd(&extent.events[blockIdx.z * EVENT_KINDS + event], __popc(alike));
        }
}

template <class Job, Formula<Job> formula> bool launch(Device *base, const Job *job, const char *name, Error *error) {
    CudaDevice *device = cuda_of(base);
    const Extent &extent = job->extent;
    // With points to spare, a thread takes several and finds its lines once.
    const int64_t points = (int64_t)span_length(extent.planes) * extent.lines * extent.columns;
    const int per_thread = points > 1 << 23 ? 16 : 1;
    const dim3 grid(divide_up(extent.columns, THREADS * per_thread), min_int(extent.lines, MAX_GRID),
                    span_length(extent.planes));
    pointwise<Job, formula><<<grid, THREADS, 0, device->stream()>>>(*job);
    KERNEL_TRY(name);
    return true;
}

SHARED_INLINE Event mix_lines_at(const MixLinesJob *job, int plane, int line, int column) {
    const float *in = line_of(&job->in, plane, 0) + column, *weights = job->matrix + (int64_t)line * job->in_lines;
    float *out = line_of(&job->out, plane, line) + column;
    float sum = job->add ? *out : 0;
    for (int i = 0; i < job->in_lines; i++) sum += weights[i] * in[i * job->in.line_stride];
    *out = sum;
    return EVENT_NONE;
}

} // namespace

bool cuda_pointwise(Device *device, int formula, const void *job, Error *error) {
#define LAUNCH(name, Job)                                                                                              \
    [](Device *device, const void *job, Error *error) {                                                                \
        return launch<Job, name##_at>(device, static_cast<const Job *>(job), #name, error);                            \
    },
    static bool (*const launches[])(Device *, const void *, Error *) = {FORMULAS(LAUNCH)};
    return launches[formula](device, job, error);
}

bool cuda_mix_lines(Device *device, const MixLinesJob *job, Error *error) {
    return launch<MixLinesJob, mix_lines_at>(device, job, "mix_lines", error);
}
