#include "analysis/center/fft.h"

#include <string.h>

/* 4, 5, 6, 7 or 8 times a power of two. */
static int fast_length(int least) {
    int power = 8;
    while (2 * power < least) power *= 2;
    return max_int(power, round_up(least, power / 4));
}

bool fft_create(int least_length, Fft *fft, Error *error) {
    return fft_create_exactly(fast_length(least_length), fft, error);
}

bool fft_create_exactly(int length, Fft *fft, Error *error) {
    *fft = (Fft){.length = length};
    float *block = fft_allocate(fft, 2, error);
    if (!block) return false;
    fft->forward = fftwf_plan_dft_r2c_1d(fft->length, block, fft_spectrum(fft, block, 1), FFTW_ESTIMATE);
    fft->backward = fftwf_plan_dft_c2r_1d(fft->length, fft_spectrum(fft, block, 1), block, FFTW_ESTIMATE);
    fftwf_free(block);
    return true;
}

void fft_destroy(Fft *fft) {
    if (fft->forward) fftwf_destroy_plan(fft->forward);
    if (fft->backward) fftwf_destroy_plan(fft->backward);
}

/* Every array keeps the alignment that the plans were made for. */
static int64_t stride(const Fft *fft) {
    return round_up(fft->length + 2, 16);
}

float *fft_allocate(const Fft *fft, int count, Error *error) {
    const size_t bytes = (size_t)(count * stride(fft)) * sizeof(float);
    float *block = fftwf_malloc(bytes);
    if (block) return memset(block, 0, bytes);
    error_set(error, STATUS_FAILED, "not enough memory to find the rotation centre; set geometry.center");
    return NULL;
}

float *fft_signal(const Fft *fft, float *block, int index) {
    return block + index * stride(fft);
}

float complex *fft_spectrum(const Fft *fft, float *block, int index) {
    return (float complex *)fft_signal(fft, block, index);
}
