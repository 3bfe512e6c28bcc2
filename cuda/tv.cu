// Total-variation denoising, with several passes in one sweep over memory. A block takes a tile up through the slices.
// Each pass works one slice behind the one before, and gets its input from it in registers, so memory sees five fields
// read and four written for all of them together. A pass spoils one more pixel at each edge of the tile, so tiles
// overlap by a halo that is computed and not stored. A thread has four pixels of a line: neighbours along x come by
// shuffles, and those along y through shared memory.
#include "device.cuh"

namespace {

constexpr int FUSED = 4;       // passes in a sweep
constexpr int QUADS = 16;      // threads along a line of a tile: 16 or 32
constexpr int MOST_LINES = 32; // of a tile; fewer where shared memory is short
constexpr int BLOCKS = 1;      // on a multiprocessor
constexpr int STRIP = 4;       // tiles that start in turn down a column, so that their halos meet in the cache

// The halo is one quad at each end of a line, and FUSED lines at most above and below.
constexpr int KEPT_COLUMNS = 4 * (QUADS - 2);
static_assert(FUSED <= 4 && FUSED <= TV_MOST_FUSED);

struct Sweep {
    TvJob job;
    TvStep steps[FUSED];
    const float *carries_in[FUSED];
    float *carries_out[FUSED];
    Span slices;     // of the first pass's input
    const float *in; // the state of slices.first; null for u = f, p = 0
    float *out;      // its slot in the other buffer
    bool last;       // only u is wanted
};

struct __align__(16) Quad {
    float at[4];
};

struct State {
    Quad u, px, py, pz;
};

// A line of the tile in shared memory. Only `lead` and `py` are read by other threads than the one that wrote them.
struct Line {
    Quad arriving[TV_STATE_FIELDS][QUADS]; // the first pass's next input
    Quad noisy[FUSED + 1][QUADS];          // a ring: a slice for each pass, and the one that is arriving
    Quad lead[FUSED][QUADS];               // of each pass's half-done slice
    Quad py[2][QUADS];                     // of a pass's input; the passes use the two in turn
};

struct Place {
    Line *own;
    const Line *above, *below; // `own` again at the tile's edge
    unsigned across, down;     // bit i says whether pixel i has a difference in that direction
    bool inside, kept;         // any of its pixels is in the mask; it is also not in the halo
    int64_t pixel;
};

__device__ __forceinline__ Quad load(const float *from) {
    const float4 value = __ldg(reinterpret_cast<const float4 *>(from));
    return {{value.x, value.y, value.z, value.w}};
}

// The compiler would cut some plain assignments into four stores.
__device__ __forceinline__ void store(float *to, const Quad &quad) {
    __stwb(reinterpret_cast<float4 *>(to), {quad.at[0], quad.at[1], quad.at[2], quad.at[3]});
}

// The quad is there after await_copies().
__device__ __forceinline__ void start_copy(Quad *to, const float *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((unsigned)__cvta_generic_to_shared(to)), "l"(from)
                 : "memory");
#else
    *to = load(from);
#endif
}

__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

__device__ __forceinline__ Place find_place(const TvJob &job, Line *lines, int halo) {
    const int quad = threadIdx.x, line = threadIdx.y, height = blockDim.y;
    const int x = (int)blockIdx.y * KEPT_COLUMNS + 4 * (quad - 1);
    const int y = (int)(blockIdx.z * STRIP + blockIdx.x) * (height - 2 * halo) + line - halo;
    unsigned inside = 0, inside_below = 0;
    for (int i = 0; i <= 4 && x >= 0 && y >= 0; i++) {
        inside |= tv_inside(&job, x + i, y) << i;
        inside_below |= tv_inside(&job, x + i, y + 1) << i;
    }
    const bool any = inside & 15;
    return {.own = lines + line,
            .above = lines + max(line - 1, 0),
            .below = lines + min(line + 1, height - 1),
            .across = inside & inside >> 1,
            .down = inside & inside_below,
            .inside = any,
            .kept = any && quad > 0 && quad < QUADS - 1 && line >= halo && line < height - halo,
            .pixel = y * job.noisy.line_stride + x};
}

__device__ __forceinline__ void store_state(float *to, int64_t field, const State &state, bool only_u) {
    store(to, state.u);
    if (only_u) return;
    store(to + TV_PX * field, state.px);
    store(to + TV_PY * field, state.py);
    store(to + TV_PZ * field, state.pz);
}

// Takes the input of `slice`, and gives the output of the slice before. `waiting` has had its primal update and not its
// dual one. Outside the volume the results mean nothing, and none of them reaches a slice inside.
__device__ __forceinline__ State advance(const Sweep &sweep, const Place &place, int pass, int slice, const Quad *noisy,
                                         const State &in, State &waiting) {
    const TvStep *step = &sweep.steps[pass];
    const int quad = threadIdx.x;
    place.own->py[pass % 2][quad] = in.py;
    const Quad f = *noisy, lead = place.own->lead[pass][quad], below = place.below->lead[pass][quad];
    const float px_left = __shfl_up_sync(~0U, in.px.at[3], 1, QUADS);
    const float lead_right = __shfl_down_sync(~0U, lead.at[0], 1, QUADS);
    __syncthreads();
    const Quad py_above = place.above->py[pass % 2][quad];
    const bool ends = slice == sweep.job.volume.end;
    State out = waiting, half_done = in;
    Quad lead_after;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const float left = i > 0 ? in.px.at[max(i - 1, 0)] : px_left;
        half_done.u.at[i] = tv_primal(step, in.u.at[i], f.at[i], in.px.at[i] - left, in.py.at[i] - py_above.at[i],
                                      in.pz.at[i] - waiting.pz.at[i]);
        lead_after.at[i] = tv_lead(step, half_done.u.at[i], in.u.at[i]);

        const float own = lead.at[i], right = i < 3 ? lead.at[min(i + 1, 3)] : lead_right;
        const TvDual p = tv_dual(step, {waiting.px.at[i], waiting.py.at[i], waiting.pz.at[i]},
                                 place.across >> i & 1 ? right - own : 0, place.down >> i & 1 ? below.at[i] - own : 0,
                                 ends ? 0 : lead_after.at[i] - own);
        out.px.at[i] = p.x, out.py.at[i] = p.y, out.pz.at[i] = p.z;
    }
    place.own->lead[pass][quad] = lead_after;
    waiting = half_done;
    return out;
}

template <int PASSES>
__global__ void __launch_bounds__(QUADS *MOST_LINES, BLOCKS) tv_sweep(const __grid_constant__ Sweep sweep) {
    extern __shared__ Line lines[];
    const TvJob &job = sweep.job;
    const Place place = find_place(job, lines, PASSES);
    if (!__syncthreads_or(place.kept)) return;
    const int quad = threadIdx.x, first = sweep.slices.first;
    const int64_t field = job.noisy.plane_stride;
    Line &own = *place.own;

    // What is never fetched stays zero: all of a thread that is outside the mask, and p before the first pass.
    for (auto &arriving : own.arriving) arriving[quad] = {};
    for (auto &noisy : own.noisy) noisy[quad] = {};
    const float *in = sweep.in;
    int plane = (first - job.noisy.origin) % job.noisy.capacity;
    const auto fetch = [&](int slice, int slot) {
        if (place.inside && slice < min(sweep.slices.end, job.volume.end)) {
            const float *noisy = static_cast<const float *>(job.noisy.base) + plane * field + place.pixel;
            start_copy(&own.noisy[slot][quad], noisy);
            start_copy(&own.arriving[TV_U][quad], sweep.in ? in + place.pixel : noisy);
            for (int i = TV_PX; sweep.in && i < TV_STATE_FIELDS; i++)
                start_copy(&own.arriving[i][quad], in + i * field + place.pixel);
        }
        if (sweep.in) in += TV_STATE_FIELDS * field;
        plane = plane + 1 < job.noisy.capacity ? plane + 1 : 0;
    };
    fetch(first, 0);

    // Pass k finds its noisy slice k places after `newest` in the ring.
    State waiting[PASSES] = {};
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        const int slice = first - pass;
        if (pass > 0 && place.inside && slice >= job.volume.first && slice < job.volume.end)
            start_copy(&own.noisy[pass][quad], line_of(&job.noisy, slice, 0) + place.pixel);
        Quad lead = {};
        if (place.inside && slice > job.volume.first) {
            const float *carry = sweep.carries_in[pass] + place.pixel;
            waiting[pass] = {load(carry), load(carry + TV_PX * field), load(carry + TV_PY * field),
                             load(carry + TV_PZ * field)};
            lead = load(carry + TV_LEAD * field);
        }
        own.lead[pass][quad] = lead;
    }
    __syncthreads();

    float *out = sweep.out;
    for (int slice = first, newest = 0; slice < sweep.slices.end; slice++, out += TV_STATE_FIELDS * field) {
        await_copies();
        State state = {own.arriving[TV_U][quad], own.arriving[TV_PX][quad], own.arriving[TV_PY][quad],
                       own.arriving[TV_PZ][quad]};
        const int vacant = newest > 0 ? newest - 1 : PASSES;
        fetch(slice + 1, vacant);
        // Nothing precedes the volume's first slice.
        if (slice < job.volume.first + PASSES)
#pragma unroll
            for (int pass = 0; pass < PASSES; pass++)
                if (slice - pass == job.volume.first) waiting[pass].pz = {};
#pragma unroll
        for (int pass = 0, slot = newest; pass < PASSES; pass++, slot = slot < PASSES ? slot + 1 : 0)
            state = advance(sweep, place, pass, slice - pass, &own.noisy[slot][quad], state, waiting[pass]);
        newest = vacant;
        if (place.kept && slice - PASSES >= job.volume.first) store_state(out + place.pixel, field, state, sweep.last);
        // The last pass and the first then use the same `py`.
        if (PASSES % 2) __syncthreads();
    }

    if (!place.kept) return;
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        float *carry = sweep.carries_out[pass] + place.pixel;
        store_state(carry, field, waiting[pass], false);
        store(carry + TV_LEAD * field, own.lead[pass][quad]);
    }
}

template <int PASSES> bool launch(CudaDevice *device, const Sweep &sweep, int passes, Error *error) {
    if constexpr (PASSES > 1)
        if (passes < PASSES) return launch<PASSES - 1>(device, sweep, passes, error);
    // An even number of lines makes whole warps.
    const int lines = min_int(MOST_LINES, device->shared_bytes / (int)sizeof(Line) / 2 * 2);
    const int bytes = lines * (int)sizeof(Line);
    const Rectangle &area = sweep.job.area;
    const dim3 grid(STRIP, divide_up(span_length(area.x), KEPT_COLUMNS),
                    divide_up(span_length(area.y), STRIP * (lines - 2 * PASSES)));
    CUDA_TRY(cudaFuncSetAttribute(tv_sweep<PASSES>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    tv_sweep<PASSES><<<grid, dim3(QUADS, lines), bytes, device->stream()>>>(sweep);
    KERNEL_TRY("tv_sweep");
    return true;
}

} // namespace

int64_t cuda_tv_scratch(const Device *, const TvJob *) {
    return 0;
}

bool cuda_tv_passes(Device *device, const TvJob *job, Error *error) {
    for (int first = 0; first < job->passes; first += FUSED) {
        const int passes = min_int(FUSED, job->passes - first), later_sweeps = (job->passes - first - 1) / FUSED;
        const Span slices = tv_busy_slices(job, first, passes);
        if (slices.first >= slices.end) continue;
        const int64_t slot = job->noisy.plane_stride * TV_STATE_FIELDS * (slices.first - (job->fresh.first - first));
        Sweep sweep = {};
        sweep.job = *job;
        sweep.slices = slices;
        sweep.in = first > 0 ? job->states[1 - later_sweeps % 2] + slot : nullptr;
        sweep.out = job->states[later_sweeps % 2] + slot;
        sweep.last = later_sweeps == 0;
        for (int pass = 0; pass < passes; pass++) {
            sweep.steps[pass] = job->steps[first + pass];
            sweep.carries_in[pass] = tv_old_carry(job, first + pass);
            sweep.carries_out[pass] = tv_new_carry(job, first + pass);
        }
        if (!launch<FUSED>(cuda_of(device), sweep, passes, error)) return false;
    }
    return true;
}
