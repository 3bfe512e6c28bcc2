// Devices, memory, ordering and timing: the back end's table, without its primitives.
#include "fft.cuh"

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

extern "C" {
#include "base/log.h"
}

namespace {

// For clean-up, which has nobody to report to.
void warn_on_failure(cudaError_t result, const char *what) {
    if (result == cudaSuccess) return;
    cudaGetLastError();
    log_verbose("%s: %s", what, cudaGetErrorString(result));
}

bool count_devices(int *count, Error *error) {
    *count = 0;
    fft_load_in_background();
    const cudaError_t result = cudaGetDeviceCount(count);
    if (result == cudaSuccess && *count > 0) return true;
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return FAIL(error, STATUS_FAILED, "no NVIDIA driver is installed");
    if (result == cudaErrorInsufficientDriver)
        return FAIL(error, STATUS_FAILED, "the NVIDIA driver supports CUDA %d.%d, and this build needs %d",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    return FAIL(error, STATUS_FAILED, "no GPU is visible (%s)", cudaGetErrorString(result));
}

bool start(CudaDevice *device, Error *error) {
    // The cores are needed for reading and writing, so a thread that waits for kernels sleeps, on an event. A copy ends
    // too soon for that to pay: a thread that waits for a stream only lets others go first.
    if (!select(device, error)) return false;
    CUDA_TRY(cudaSetDeviceFlags(cudaDeviceScheduleYield));
    CUDA_TRY(cudaEventCreateWithFlags(&device->idle, cudaEventBlockingSync | cudaEventDisableTiming));
    cudaDeviceProp properties;
    CUDA_TRY(cudaGetDeviceProperties(&properties, device->number));
    snprintf(device->name, sizeof device->name, "GPU %d: %.100s", device->number, properties.name);
    device->capability = 10 * properties.major + properties.minor;
    device->shared_bytes = (int)properties.sharedMemPerBlockOptin;
    // Lets a large card run as a smaller one would.
    if (const char *limit = getenv("RECON_SHARED_KB"))
        device->shared_bytes = min_int(clamp_int(atoi(limit), 64, 1024) << 10, device->shared_bytes);
    if (device->capability < 75)
        return FAIL(error, STATUS_FAILED, "%s is too old: compute capability 7.5 is needed", device->name);
    for (cudaStream_t &lane : device->lanes) CUDA_TRY(cudaStreamCreateWithFlags(&lane, cudaStreamNonBlocking));
    for (cudaEvent_t &fence : device->fences)
        CUDA_TRY(cudaEventCreateWithFlags(&fence, cudaEventBlockingSync | cudaEventDisableTiming));
    for (Interval &interval : device->intervals) {
        CUDA_TRY(cudaEventCreate(&interval.start));
        CUDA_TRY(cudaEventCreateWithFlags(&interval.stop, cudaEventBlockingSync));
    }
    return fft_load(error);
}

void close_device(Device *base) {
    CudaDevice *device = cuda_of(base);
    if (device->lanes[0]) warn_on_failure(cudaSetDevice(device->number), "selecting a GPU");
    for (FftPlan *plan : {&device->filter_fft, &device->phase_forward, &device->phase_inverse}) fft_destroy(plan);
    for (Interval &interval : device->intervals)
        for (cudaEvent_t event : {interval.start, interval.stop})
            if (event) warn_on_failure(cudaEventDestroy(event), "destroying an event");
    for (cudaEvent_t fence : device->fences)
        if (fence) warn_on_failure(cudaEventDestroy(fence), "destroying an event");
    if (device->idle) warn_on_failure(cudaEventDestroy(device->idle), "destroying an event");
    for (cudaStream_t lane : device->lanes)
        if (lane) warn_on_failure(cudaStreamDestroy(lane), "destroying a stream");
    free(device);
}

Device *open_device(int number, Error *error) {
    auto *device = static_cast<CudaDevice *>(allocate(1, sizeof(CudaDevice), error));
    if (!device) return nullptr;
    device->backend = cuda_backend();
    device->number = number;
    device->debug = getenv("RECON_DEBUG") != nullptr;
    if (start(device, error)) return device;
    close_device(device);
    return nullptr;
}

int64_t free_bytes(Device *base) {
    size_t available = 0, total = 0;
    warn_on_failure(cudaSetDevice(cuda_of(base)->number), "selecting a GPU");
    warn_on_failure(cudaMemGetInfo(&available, &total), "asking for the free memory");
    return (int64_t)available;
}

// With RECON_DEBUG set, new memory holds NaN, so that a read before the first write shows in the result.
bool allocate_into(CudaDevice *device, void **memory, int64_t bytes, Error *error) {
    if (!select(device, error)) return false;
    CUDA_TRY(cudaMalloc(memory, (size_t)bytes));
    if (device->debug) {
        CUDA_TRY(cudaMemsetAsync(*memory, 0xff, (size_t)bytes, device->stream()));
        CUDA_TRY(cudaStreamSynchronize(device->stream()));
    }
    return true;
}

void *allocate_memory(Device *base, int64_t bytes, Error *error) {
    void *memory = nullptr;
    return allocate_into(cuda_of(base), &memory, bytes, error) ? memory : nullptr;
}

void release_memory(Device *, void *memory, int64_t) {
    warn_on_failure(cudaFree(memory), "freeing GPU memory");
}

void pin(Device *base, void *memory, int64_t bytes) {
    warn_on_failure(cudaSetDevice(cuda_of(base)->number), "selecting a GPU");
    if (cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterPortable) == cudaSuccess) return;
    log_warning("host memory cannot be pinned (%s), so copies to and from the GPU are slower",
                cudaGetErrorString(cudaGetLastError()));
}

void unpin(Device *base, void *memory) {
    warn_on_failure(cudaSetDevice(cuda_of(base)->number), "selecting a GPU");
    warn_on_failure(cudaHostUnregister(memory), "unpinning host memory");
}

bool sleep_until_idle(CudaDevice *device, cudaStream_t lane, Error *error) {
    if (cudaStreamQuery(lane) == cudaSuccess) return true;
    cudaGetLastError(); // "not ready"; a true fault comes again below
    CUDA_TRY(cudaEventRecord(device->idle, lane));
    CUDA_TRY(cudaEventSynchronize(device->idle));
    return true;
}

bool transfer(Device *base, void *to, const void *from, int64_t bytes, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!select(device, error) || !sleep_until_idle(device, device->stream(), error)) return false;
    CUDA_TRY(cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, device->stream()));
    CUDA_TRY(cudaStreamSynchronize(device->stream()));
    return true;
}

bool clear(Device *base, void *memory, int64_t bytes, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!select(device, error)) return false;
    CUDA_TRY(cudaMemsetAsync(memory, 0, (size_t)bytes, device->stream()));
    return true;
}

bool report(CudaDevice *device, Interval *interval, Error *error) {
    const char *stage = interval->stage;
    interval->stage = nullptr;
    if (!stage) return true;
    float milliseconds = 0;
    CUDA_TRY(cudaEventSynchronize(interval->stop));
    CUDA_TRY(cudaEventElapsedTime(&milliseconds, interval->start, interval->stop));
    timings_add(device->timings, stage, 1e-3 * milliseconds);
    return true;
}

// Reuses the oldest interval. The caller records its stop.
bool begin_interval(CudaDevice *device, Lane lane, const char *stage, Interval **interval, Error *error) {
    *interval = &device->intervals[device->next_interval];
    device->next_interval = (device->next_interval + 1) % COUNT_OF(device->intervals);
    if (!report(device, *interval, error)) return false;
    CUDA_TRY(cudaEventRecord((*interval)->start, device->lanes[lane]));
    (*interval)->stage = stage;
    timings_declare(device->timings, stage);
    return true;
}

bool upload(Device *base, const Copy *copy, Error *error) {
    CudaDevice *device = cuda_of(base);
    const cudaStream_t lane = device->lanes[LANE_UPLOAD];
    Interval *interval;
    if (!select(device, error) || !begin_interval(device, LANE_UPLOAD, "upload", &interval, error)) return false;
    CUDA_TRY(cudaMemcpy2DAsync(copy->to, (size_t)copy->to_stride, copy->from, (size_t)copy->from_stride,
                               (size_t)copy->bytes, (size_t)copy->lines, cudaMemcpyHostToDevice, lane));
    CUDA_TRY(cudaEventRecord(interval->stop, lane));
    return true;
}

bool wait(Device *base, int fence, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!select(device, error)) return false;
    CUDA_TRY(cudaEventSynchronize(device->fences[fence]));
    return true;
}

bool download(Device *base, void *to, const void *from, int64_t bytes, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!select(device, error)) return false;
    CUDA_TRY(cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDeviceToHost, cudaStreamPerThread));
    return true;
}

bool await_downloads(Device *base, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!select(device, error)) return false;
    CUDA_TRY(cudaStreamSynchronize(cudaStreamPerThread));
    return true;
}

bool signal_fence(Device *base, Lane lane, int fence, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!select(device, error)) return false;
    CUDA_TRY(cudaEventRecord(device->fences[fence], device->lanes[lane]));
    return true;
}

bool follow_fence(Device *base, Lane lane, int fence, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!select(device, error)) return false;
    CUDA_TRY(cudaStreamWaitEvent(device->lanes[lane], device->fences[fence]));
    return true;
}

bool enter(Device *base, const char *stage, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!select(device, error)) return false;
    Interval *ending = device->open_interval;
    device->open_interval = nullptr;
    if (ending) CUDA_TRY(cudaEventRecord(ending->stop, device->stream()));
    return !stage || begin_interval(device, LANE_COMPUTE, stage, &device->open_interval, error);
}

bool drain(Device *base, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!enter(device, nullptr, error)) return false;
    for (cudaStream_t lane : device->lanes)
        if (!sleep_until_idle(device, lane, error)) return false;
    for (Interval &interval : device->intervals)
        if (!report(device, &interval, error)) return false;
    return true;
}

Backend make_table() {
    Backend table = {};
    table.best_slab = 64;
    table.best_side = 1536;
    table.count = count_devices;
    table.open = open_device;
    table.close = close_device;
    table.free_bytes = free_bytes;
    table.allocate = allocate_memory;
    table.release = release_memory;
    table.pin = pin;
    table.unpin = unpin;
    table.transfer = transfer;
    table.clear = clear;
    table.upload = upload;
    table.download = download;
    table.await_downloads = await_downloads;
    table.signal = signal_fence;
    table.follow = follow_fence;
    table.wait = wait;
    table.drain = drain;
    table.enter = enter;
    table.pointwise = cuda_pointwise;
    table.blur = cuda_blur;
    table.mix_lines = cuda_mix_lines;
    table.phase = cuda_phase;
    table.sort = cuda_sort;
    table.tv_passes = cuda_tv_passes;
    table.filter = cuda_filter;
    table.resample_views = cuda_resample_views;
    table.backproject = cuda_backproject;
    table.divergent = cuda_divergent;
    table.to_halves = cuda_to_halves;
    table.project = cuda_project;
    table.phase_scratch = cuda_phase_scratch;
    table.sort_scratch = cuda_sort_scratch;
    table.tv_scratch = cuda_tv_scratch;
    table.filter_scratch = cuda_filter_scratch;
    table.reserve_views = cuda_reserve_views;
    table.reserve_projector = cuda_reserve_projector;
    return table;
}

} // namespace

const Backend *cuda_backend(void) {
    static const Backend table = make_table();
    return &table;
}
