// The ramp filter. Two views of one slice share a complex transform, as its real and imaginary parts.
#include "fft.cuh"
#include "packed_views.cuh"

#include <cuda_fp16.h>

namespace {

constexpr int THREADS = 256, PACKED_BINS = 32;

// Transform pair * slices + slice holds slots first_slot + 2 pair and the next.
struct Batch {
    FilterJob job;
    int first_slot, slices;
    float2 *spectra;
    float4 *end_values; // per transform: first and last of one view, then of the other
};

// A batch stays in the L2 cache from padding to packing. Its size depends on the length alone, because cuFFT may round
// differently for another. The longest that fits a multiprocessor takes it whole, and 256 of those make full rounds.
int batch_transforms(int length) {
    if (length == 16384) return 256;
    return 64 * clamp_int((24 << 20) / (64 * length * (int)sizeof(float2)), 1, 12);
}

__global__ void __launch_bounds__(THREADS) pad_views(const __grid_constant__ Batch batch) {
    const FilterJob &job = batch.job;
    const int slice = blockIdx.x, pair = blockIdx.y, transform = pair * batch.slices + slice;
    const ViewWeight a = job.out.weights[batch.first_slot + 2 * pair],
                     b = job.out.weights[batch.first_slot + 2 * pair + 1];
    const float *__restrict__ sinogram = line_of(&job.in, job.sinograms.first + slice, 0);
    const auto sample = [&](const ViewWeight &view, int column) {
        if (view.view < 0) return 0.f;
        const float value = __ldg(sinogram + (int64_t)view.view * job.columns + column);
        return (job.unpacked.base ? 1 : view.weight) * blended(&job.overlap, value, column, view.center);
    };
    float2 *__restrict__ padded = batch.spectra + (int64_t)transform * job.length;
    const int last = job.columns - 1, dropped = job.response ? 1 : 0; // the end values stay out of a convolution
    constexpr int AT_ONCE = 8;                                        // loads in flight
    for (int first = threadIdx.x; first < job.length; first += AT_ONCE * THREADS) {
        float2 values[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            const int column = job.first_column + first + i * THREADS;
            values[i] = column >= dropped && column <= last - dropped
                            ? make_float2(sample(a, column), sample(b, column))
                            : make_float2(0, 0);
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            if (first + i * THREADS < job.length) padded[first + i * THREADS] = values[i];
    }
    if (threadIdx.x == 0)
        batch.end_values[transform] =
            dropped ? make_float4(sample(a, 0), sample(a, last), sample(b, 0), sample(b, last)) : float4{};
}

// A thread takes two frequencies of four transforms.
__global__ void __launch_bounds__(THREADS) apply_response(float4 *spectra, const float4 *response, int half_length) {
    const int frequency = blockIdx.x * THREADS + threadIdx.x;
    if (frequency >= half_length) return;
    const float4 h = response[frequency];
    float4 *first = spectra + 4 * (int64_t)blockIdx.y * half_length + frequency, values[4];
#pragma unroll
    for (int i = 0; i < 4; i++) values[i] = first[i * half_length];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const float4 v = values[i];
        first[i * half_length] = {v.x * h.x - v.y * h.y, v.x * h.y + v.y * h.x, v.z * h.z - v.w * h.w,
                                  v.z * h.w + v.w * h.z};
    }
}

__device__ float2 with_ends(float2 value, float4 ends, float2 response) {
    return {value.x + (ends.x * response.x + ends.y * response.y),
            value.y + (ends.z * response.x + ends.w * response.y)};
}

__global__ void __launch_bounds__(THREADS) unpack_views(const __grid_constant__ Batch batch) {
    const FilterJob &job = batch.job;
    const int slice = blockIdx.x, transform = blockIdx.y * batch.slices + slice;
    const ViewWeight *views = job.out.weights + batch.first_slot + 2 * blockIdx.y;
    const int a = views[0].view, b = views[1].view;
    float *sinogram = line_of(&job.unpacked, job.sinograms.first + slice, 0);
    const float4 ends = batch.end_values[transform];
#pragma unroll 4
    for (int bin = threadIdx.x; bin < job.out.stride - 2 * BIN_MARGIN; bin += THREADS) {
        const float2 value = with_ends(__ldg(batch.spectra + (int64_t)transform * job.length + bin), ends,
                                       __ldg(reinterpret_cast<const float2 *>(job.ends) + bin));
        if (a >= 0) sinogram[a * job.unpacked.line_stride + bin] = value.x;
        if (b >= 0) sinogram[b * job.unpacked.line_stride + bin] = value.y;
    }
}

// Adds the ends' responses, and turns 32 bins of LANES slices so that the slice runs fastest. Writes the margins too.
template <class Value, int LANES, int BIN_BYTES>
__global__ void __launch_bounds__(THREADS) pack_views(const __grid_constant__ Batch batch) {
    const FilterJob &job = batch.job;
    constexpr int PER_WORD = 4 / sizeof(Value), WORDS = LANES / PER_WORD, BIN_WORDS = BIN_BYTES / 4;
    __shared__ __align__(4) Value turned[2][PACKED_BINS][LANES + PER_WORD];
    const int first_bin = blockIdx.x * PACKED_BINS, pair = blockIdx.y, group = blockIdx.z;
    const int lane = threadIdx.x % 32, bin = first_bin + lane - BIN_MARGIN;
    const bool is_real = bin >= 0 && bin < job.out.stride - 2 * BIN_MARGIN;
    const float2 response =
        is_real && job.response ? reinterpret_cast<const float2 *>(job.ends)[bin] : make_float2(0, 0);
#pragma unroll
    for (int round = 0; round < LANES * 32 / THREADS; round++) {
        const int within = round * (THREADS / 32) + threadIdx.x / 32, slice = group * LANES + within;
        const int transform = pair * batch.slices + min(slice, batch.slices - 1);
        float2 value = batch.spectra[(int64_t)transform * job.length + (is_real ? bin : 0)];
        const float4 ends = batch.end_values[transform];
        const float scale =
            PER_WORD == 2 ? half_scale(job.out.peaks[min(slice, batch.slices - 1)], job.out.gain, 1) : 1;
        value = with_ends(value, ends, response);
        const bool used = is_real && slice < batch.slices;
        turned[0][lane][within] = (Value)(used ? scale * value.x : 0);
        turned[1][lane][within] = (Value)(used ? scale * value.y : 0);
    }
    __syncthreads();
    const int words = min(PACKED_BINS, job.out.stride - first_bin) * BIN_WORDS;
    for (int side = 0; side < 2; side++) {
        const int64_t slot =
            (int64_t)group * span_length(job.slots) + batch.first_slot - job.slots.first + 2 * pair + side;
        unsigned *to = static_cast<unsigned *>(job.out.values) + (slot * job.out.stride + first_bin) * BIN_WORDS;
        for (int word = threadIdx.x; word < words; word += THREADS)
            to[word] = word % BIN_WORDS < WORDS
                           ? reinterpret_cast<const unsigned *>(turned[side][word / BIN_WORDS])[word % BIN_WORDS]
                           : 0;
    }
}

template <class Value, int LANES, int BIN_BYTES> void launch_pack(const Batch &batch, int pairs, cudaStream_t stream) {
    const dim3 grid(divide_up(batch.job.out.stride, PACKED_BINS), pairs, divide_up(batch.slices, LANES));
    pack_views<Value, LANES, BIN_BYTES><<<grid, THREADS, 0, stream>>>(batch);
}

bool convolve_batch(CudaDevice *device, const Batch &batch, Error *error) {
    const int length = batch.job.length, transforms = batch_transforms(length);
    const cudaStream_t stream = device->stream();
    const auto transform = [&](int direction) {
        return fft_run(device, &device->filter_fft, CUFFT_C2C, 1, length, transforms, batch.spectra, batch.spectra,
                       direction, error);
    };
    if (!transform(CUFFT_FORWARD)) return false;
    apply_response<<<dim3(divide_up(length / 2, THREADS), transforms / 4), THREADS, 0, stream>>>(
        reinterpret_cast<float4 *>(batch.spectra), reinterpret_cast<const float4 *>(batch.job.response), length / 2);
    KERNEL_TRY("apply_response");
    return transform(CUFFT_INVERSE);
}

bool filter_batch(CudaDevice *device, const Batch &batch, int pairs, Error *error) {
    const cudaStream_t stream = device->stream();
    pad_views<<<dim3(batch.slices, pairs), THREADS, 0, stream>>>(batch);
    KERNEL_TRY("pad_views");
    if (batch.job.response && !convolve_batch(device, batch, error)) return false;
    if (batch.job.unpacked.base)
        unpack_views<<<dim3(batch.slices, pairs), THREADS, 0, stream>>>(batch);
    else if (!batch.job.out.half)
        launch_pack<float, SINGLE_LANES, SINGLE_LANES * sizeof(float)>(batch, pairs, stream);
    else if (half_lanes(batch.slices) == 16)
        launch_pack<__half, 16, half_bin_bytes(16)>(batch, pairs, stream);
    else
        launch_pack<__half, 64, half_bin_bytes(64)>(batch, pairs, stream);
    KERNEL_TRY("pack_views");
    return true;
}

} // namespace

int64_t cuda_filter_scratch(const Device *, const FilterJob *job) {
    return batch_transforms(job->length) * (job->length * sizeof(float2) + sizeof(float4));
}

bool cuda_filter(Device *base, const FilterJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (job->slots.first == 0 && job->out.half && !job->unpacked.base &&
        !find_peaks(device, job->in, job->sinograms, (int64_t)job->views * job->columns, job->out.peaks, error))
        return false;
    const int transforms = batch_transforms(job->length);
    Batch batch = {*job, job->slots.first, span_length(job->sinograms), static_cast<float2 *>(job->scratch), nullptr};
    batch.end_values = reinterpret_cast<float4 *>(batch.spectra + (int64_t)transforms * job->length);
    while (batch.first_slot < job->slots.end) {
        const int pairs = min_int(transforms / batch.slices, (job->slots.end - batch.first_slot) / 2);
        if (!filter_batch(device, batch, pairs, error)) return false;
        batch.first_slot += 2 * pairs;
    }
    return true;
}
