// cuFFT, loaded at run time: the program then starts on a node that has no CUDA libraries.
#pragma once

#include "device.cuh"

// Loading takes about as long as the driver's start, so the two overlap.
void fft_load_in_background();
[[nodiscard]] bool fft_load(Error *error);

// `batch` contiguous transforms of height x width, in the compute lane. `direction` matters to CUFFT_C2C only.
[[nodiscard]] bool fft_run(CudaDevice *device, FftPlan *plan, cufftType type, int height, int width, int batch,
                           void *in, void *out, int direction, Error *error);
void fft_destroy(FftPlan *plan);
