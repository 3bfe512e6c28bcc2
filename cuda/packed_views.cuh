// How the filter lays out its views for the two backprojectors.
#pragma once

#include "half_scale.cuh"

// Tensor cores truncate as they accumulate, so their sums restart for each chunk of views and are added in float32.
// That also bounds the buffer of filtered views.
constexpr int SLOT_MULTIPLE = 16, MOST_CHUNK_SLOTS = 4096 + 4 * SLOT_MULTIPLE;

// Which of a warp's 2 x 2 patches of 4 x 4 pixels lie so close along a view's rays that 8 bins serve two of them.
// Only a cell's closer bins can leave none.
enum PatchSharing { SHARE_ACROSS, SHARE_DOWN, SHARE_RISING, SHARE_FALLING, SHARE_NONE };

// Filtered views are [group of slices][slot][bin, with margins][slice]. A bin of halves ends in 16 spare bytes, which
// put 8 successive bins in different banks of shared memory.
constexpr int SINGLE_LANES = 16;

__host__ __device__ constexpr int half_bin_bytes(int lanes) {
    return 2 * lanes + 16;
}

inline int half_lanes(int slices) {
    return slices > 16 ? 64 : 16;
}
