// Tensor cores take 16-bit floats. Each slice is scaled by its own power of two, to just below their limit.
#pragma once

#include "device.cuh"

// peaks[i] gets the bits of the largest magnitude among the first `values` of plane planes.first + i.
[[nodiscard]] bool find_peaks(CudaDevice *device, const Planes &in, Span planes, int64_t values, unsigned *peaks,
                              Error *error);

// The scale for values of up to `gain` times the peak, or with a `sign` of -1 its inverse.
__device__ inline float half_scale(unsigned peak, float gain, int sign) {
    const int exponent = (int)(__float_as_uint(__uint_as_float(peak) * gain) >> 23) - 127;
    return __int_as_float((127 + sign * min(14 - exponent, 100)) << 23);
}
