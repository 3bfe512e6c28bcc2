// Orders the views, and runs filter and backprojection over them chunk by chunk.
#include "reconstruct.cuh"

#include <vector>

namespace {

// Eight bins serve pixels whose rays lie at most 6 apart. Where neither neighbour is that close, the diagonal one is.
PatchSharing sharing_of(const Ray &ray) {
    const double across = fabs(ray.dx), down = fabs(ray.dy);
    if (7 * across + 3 * down < 5.98) return SHARE_ACROSS;
    if (3 * across + 7 * down < 5.98) return SHARE_DOWN;
    return ray.dx * ray.dy > 0 ? SHARE_RISING : SHARE_FALLING;
}

// A filler repeats the last ray, which keeps its reads within the margins.
void prepare_slots(CudaDevice *device, Arena *arena) {
    const Geometry &geometry = device->plan->geometry;
    std::vector<Ray> rays;
    std::vector<ViewWeight> weights;
    for (int kind = SHARE_ACROSS; kind <= SHARE_FALLING; kind++) {
        for (int view = 0; view < device->plan->selection.views; view++) {
            if (sharing_of(geometry.rays[view]) != kind) continue;
            rays.push_back(geometry.rays[view]);
            weights.push_back(geometry.weights[view]);
        }
        while (rays.size() % SLOT_MULTIPLE) {
            rays.push_back(rays.back());
            weights.push_back({-1, 0, 0});
        }
        device->slots.kind_ends[kind] = (int)rays.size();
    }
    device->slots.count = (int)rays.size();
    device->slots.rays = static_cast<Ray *>(arena_copy(arena, rays.data(), rays.size() * sizeof(Ray)));
    device->slots.weights =
        static_cast<ViewWeight *>(arena_copy(arena, weights.data(), weights.size() * sizeof(ViewWeight)));
}

// Chunks are about equal: each pays for a pass over the slices, however few views it has.
int chunk_slots(const Slots &slots) {
    return round_up(divide_up(slots.count, divide_up(slots.count, MOST_CHUNK_SLOTS)), SLOT_MULTIPLE);
}

} // namespace

void prepare_reconstruct(CudaDevice *device, const Workload *workload, Arena *arena) {
    const Plan *plan = device->plan;
    const int length = plan->filter.length, slab = workload->slab;
    device->tensor_cores = device->capability >= 80 && plan->settings.reconstruction.precision == PRECISION_MIXED;
    prepare_slots(device, arena);

    // A batch stays in the L2 cache from padding to packing. Its size depends on the length alone, because cuFFT may
    // round differently for another.
    FilterBuffers &filter = device->filter;
    filter.batch = 64 * clamp_int((24 << 20) / (64 * length * (int)sizeof(float2)), 1, 12);
    filter.response = static_cast<float2 *>(arena_copy(arena, plan->filter.response, length * sizeof(float2)));
    filter.ends = static_cast<float2 *>(arena_copy(arena, plan->filter.ends, plan->geometry.bins * sizeof(float2)));
    filter.spectra = static_cast<float2 *>(arena_zeros(arena, (int64_t)filter.batch * length * sizeof(float2)));
    filter.end_values = static_cast<float4 *>(arena_take(arena, filter.batch * sizeof(float4)));
    filter.peaks = static_cast<unsigned *>(arena_take(arena, slab * sizeof(unsigned)));
    const int64_t bin_bytes =
        device->tensor_cores ? half_bin_bytes(half_lanes(slab)) : round_up(slab, SINGLE_LANES) * sizeof(float);
    filter.packed = arena_take(arena, bin_bytes * (plan->geometry.bins + 2 * BIN_MARGIN) * chunk_slots(device->slots));
}

bool run_reconstruct(Device *base, const ReconstructJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    const Plan *plan = device->plan;
    Chunk chunk = {*job,
                   {},
                   {},
                   device->slots.rays,
                   device->filter.packed,
                   plan->geometry.bins + 2 * BIN_MARGIN,
                   device->filter.peaks,
                   plan->filter.gain,
                   plan->geometry.scale,
                   plan->geometry.computed};
    for (int kind = 0; kind < 4; kind++) chunk.kind_ends[kind] = device->slots.kind_ends[kind];
    for (int first = 0; first < device->slots.count; first = chunk.slots.end) {
        chunk.slots = {first, min_int(first + chunk_slots(device->slots), device->slots.count)};
        if (!enter_stage(device, STAGE_FILTER, error)) return false;
        if (first == 0 && device->tensor_cores && !find_peaks(device, job, error)) return false;
        if (!filter_chunk(device, chunk, error) || !enter_stage(device, STAGE_BACKPROJECT, error)) return false;
        if (!(device->tensor_cores ? backproject_tensor : backproject_single)(device, chunk, error)) return false;
    }
    return true;
}
