// One pass of total-variation denoising. A thread takes four pixels of a line up through the slices, and works out
// `lead` again for the pixel to their right and the four below. Those loads hit the cache, so memory sees each of
// the five fields read and the four written once.
#include "device.cuh"

namespace {

constexpr int THREADS_X = 32, THREADS_Y = 4;

struct Quad {
    float at[4];
};

__device__ __forceinline__ Quad load(const float *from) {
    const float4 value = __ldg(reinterpret_cast<const float4 *>(from));
    return {{value.x, value.y, value.z, value.w}};
}

__device__ __forceinline__ void store(float *to, const Quad &quad) {
    *reinterpret_cast<float4 *>(to) = {quad.at[0], quad.at[1], quad.at[2], quad.at[3]};
}

// Four pixels after the primal update and before the dual one.
struct HalfDone {
    Quad u, lead, px, py, pz;
};

struct Neighbourhood {
    HalfDone own;
    Quad lead_below, pz_below;
    float lead_right, pz_right;
};

// Offsets to the neighbours. Where the area has none they are 0, and what is loaded there is not used.
struct Place {
    int64_t field;
    int left, right, above, below;
};

__device__ __forceinline__ HalfDone update_primal(const TvStep &step, const Place &place, const float *state,
                                                  const float *noisy, const Quad &py_above, const Quad &pz_before) {
    const Quad u = load(state), f = load(noisy);
    HalfDone done = {{},
                     {},
                     load(state + TV_PX * place.field),
                     load(state + TV_PY * place.field),
                     load(state + TV_PZ * place.field)};
    const float px_left = place.left ? __ldg(state + TV_PX * place.field - 1) : 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        done.u.at[i] = tv_primal(&step, u.at[i], f.at[i], done.px.at[i] - (i ? done.px.at[max(i - 1, 0)] : px_left),
                                 done.py.at[i] - py_above.at[i], done.pz.at[i] - pz_before.at[i]);
        done.lead.at[i] = tv_lead(&step, done.u.at[i], u.at[i]);
    }
    return done;
}

__device__ __forceinline__ Neighbourhood advance(const TvStep &step, const Place &place, const float *state,
                                                 const float *noisy, const Neighbourhood &before) {
    const float *py = state + TV_PY * place.field;
    Neighbourhood next;
    next.own = update_primal(step, place, state, noisy, place.above ? load(py + place.above) : Quad{}, before.own.pz);
    const HalfDone below =
        update_primal(step, place, state + place.below, noisy + place.below, next.own.py, before.pz_below);
    next.lead_below = below.lead;
    next.pz_below = below.pz;

    const float u = __ldg(state + place.right), px = __ldg(state + TV_PX * place.field + place.right);
    const float dpy = __ldg(py + place.right) - (place.above ? __ldg(py + place.right + place.above) : 0);
    next.pz_right = __ldg(state + TV_PZ * place.field + place.right);
    const float updated =
        tv_primal(&step, u, __ldg(noisy + place.right), px - next.own.px.at[3], dpy, next.pz_right - before.pz_right);
    next.lead_right = tv_lead(&step, updated, u);
    return next;
}

// Bit i of `across` and `down` says whether pixel i has a difference in that direction.
__device__ __forceinline__ void update_dual(const TvStep &step, const Neighbourhood &done, const Quad &lead_after,
                                            unsigned across, unsigned down, float *state, int64_t field) {
    Quad px, py, pz;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const float lead = done.own.lead.at[i], right = i < 3 ? done.own.lead.at[min(i + 1, 3)] : done.lead_right;
        const TvDual p = tv_dual(&step, {done.own.px.at[i], done.own.py.at[i], done.own.pz.at[i]},
                                 across >> i & 1 ? right - lead : 0, down >> i & 1 ? done.lead_below.at[i] - lead : 0,
                                 lead_after.at[i] - lead);
        px.at[i] = p.x, py.at[i] = p.y, pz.at[i] = p.z;
    }
    store(state, done.own.u);
    store(state + TV_PX * field, px);
    store(state + TV_PY * field, py);
    store(state + TV_PZ * field, pz);
}

__device__ __forceinline__ Neighbourhood load_carry(const Place &place, const float *carry) {
    const float *lead = carry + TV_LEAD * place.field, *pz = carry + TV_PZ * place.field;
    return {{load(carry), load(lead), load(carry + TV_PX * place.field), load(carry + TV_PY * place.field), load(pz)},
            load(lead + place.below),
            load(pz + place.below),
            lead[place.right],
            pz[place.right]};
}

__global__ void __launch_bounds__(THREADS_X *THREADS_Y, 4) tv_pass(const __grid_constant__ TvJob job) {
    const int x = 4 * (blockIdx.x * THREADS_X + threadIdx.x), y = blockIdx.y * THREADS_Y + threadIdx.y;
    unsigned inside = 0, inside_below = 0;
    for (int i = 0; i <= 4; i++) {
        inside |= tv_inside(&job, x + i, y) << i;
        inside_below |= tv_inside(&job, x + i, y + 1) << i;
    }
    if ((inside & 15) == 0) return;
    const unsigned across = inside & inside >> 1, down = inside & inside_below;
    const int pitch = (int)job.noisy.line_stride;
    const Place place = {job.noisy.plane_stride, x > 0 ? -1 : 0, across & 8 ? 4 : 0, y > 0 ? -pitch : 0,
                         down & 15 ? pitch : 0};
    const int64_t pixel = (int64_t)y * pitch + x, state_stride = TV_STATE_FIELDS * place.field;

    Neighbourhood done = job.starts ? Neighbourhood{} : load_carry(place, job.carry_in + pixel);
    const float *in = job.in + pixel;
    float *out = job.out + pixel;
    for (int slice = job.slices.first; slice < job.slices.end; slice++, in += state_stride, out += state_stride) {
        const Neighbourhood next = advance(job.step, place, in, line_of(&job.noisy, slice, y) + x, done);
        if (slice > job.slices.first || !job.starts)
            update_dual(job.step, done, next.own.lead, across, down, out, place.field);
        done = next;
    }
    if (job.ends) {
        update_dual(job.step, done, done.own.lead, across, down, out, place.field);
        return;
    }
    float *carry = job.carry_out + pixel;
    store(carry, done.own.u);
    store(carry + TV_PX * place.field, done.own.px);
    store(carry + TV_PY * place.field, done.own.py);
    store(carry + TV_PZ * place.field, done.own.pz);
    store(carry + TV_LEAD * place.field, done.own.lead);
}

} // namespace

int64_t cuda_tv_scratch(const Device *, const TvJob *) {
    return 0;
}

bool cuda_tv_pass(Device *base, const TvJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    const dim3 grid(divide_up(span_length(job->area.x), 4 * THREADS_X), divide_up(span_length(job->area.y), THREADS_Y));
    tv_pass<<<grid, dim3(THREADS_X, THREADS_Y), 0, device->stream()>>>(*job);
    KERNEL_TRY("tv_pass");
    return true;
}
