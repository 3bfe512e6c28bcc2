// Orders the views by the kind of their direction, and reserves the buffer for a chunk of them.
#include "packed_views.cuh"

#include <vector>

namespace {

// Eight bins serve pixels whose rays lie at most 6 apart.
PatchSharing sharing_of(const Ray &ray) {
    const double across = fabs(ray.dx), down = fabs(ray.dy);
    if (7 * across + 3 * down < 5.98) return SHARE_ACROSS;
    if (3 * across + 7 * down < 5.98) return SHARE_DOWN;
    if (4 * fabs(across - down) + 3 * (across + down) >= 5.98) return SHARE_NONE;
    return ray.dx * ray.dy > 0 ? SHARE_RISING : SHARE_FALLING;
}

} // namespace

// Each kind is filled up to whole steps. A filler repeats the last ray, which keeps its reads within the margins.
PackedViews cuda_reserve_views(const ViewTable *table, Arena *arena) {
    PackedViews packed = {};
    std::vector<Ray> rays;
    std::vector<ViewWeight> weights;
    for (int kind = SHARE_ACROSS; kind <= SHARE_NONE; kind++) {
        for (int view = 0; view < table->views; view++) {
            if (sharing_of(table->rays[view]) != kind) continue;
            if (table->all_slots) table->all_slots[view] = (int)rays.size();
            rays.push_back(table->rays[view]);
            weights.push_back(table->weights[view]);
        }
        while (rays.size() % SLOT_MULTIPLE) {
            rays.push_back(rays.back());
            weights.push_back({-1, 0, 0});
        }
        packed.kind_ends[kind] = (int)rays.size();
    }
    packed.slots = (int)rays.size();
    packed.rays = static_cast<Ray *>(arena_copy(arena, rays.data(), rays.size() * sizeof(Ray)));
    packed.weights = static_cast<ViewWeight *>(arena_copy(arena, weights.data(), weights.size() * sizeof(ViewWeight)));
    // Chunks are about equal: each pays for a pass over the slices, however few views it has.
    packed.chunk_slots = round_up(divide_up(packed.slots, divide_up(packed.slots, MOST_CHUNK_SLOTS)), SLOT_MULTIPLE);
    if (table->all_slots) packed.chunk_slots = packed.slots;
    packed.stride = table->bins + 2 * BIN_MARGIN;
    packed.gain = table->gain;
    packed.scale = table->scale;
    packed.half = table->allows_half && cuda_of(arena->device)->capability >= 80;
    const int slices = table->slices;
    const int64_t bin_bytes =
        packed.half ? half_bin_bytes(half_lanes(slices)) : round_up(slices, SINGLE_LANES) * sizeof(float);
    packed.peaks = static_cast<unsigned *>(arena_take(arena, slices * sizeof(unsigned)));
    packed.values =
        (table->all_slots ? arena_zeros : arena_take)(arena, bin_bytes * packed.stride * packed.chunk_slots);
    return packed;
}
