/* By Makhoul's method: the even values, followed by the odd ones backwards, have a Fourier transform V for which
 * turns[k] V[k] = X[k] - i X[length - k]. FFTW has vector code for that, but not for its own cosine transforms. */
#include "analysis/center/cosine.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/lanes.h"

bool cosine_create(int length, Cosine *cosine, Error *error) {
    *cosine = (Cosine){.turns = allocate(length / 2 + 1, sizeof *cosine->turns, error)};
    for (int k = 0; cosine->turns && k <= length / 2; k++)
        cosine->turns[k] = (float complex)(2 * cexp(-I * M_PI * k / (2 * length)));
    return cosine->turns && fft_create_exactly(length, &cosine->fft, error);
}

void cosine_destroy(Cosine *cosine) {
    fft_destroy(&cosine->fft);
    free(cosine->turns);
}

ALSO_FOR_AVX2 void cosine_forward(const Cosine *cosine, float *values, float *scratch) {
    const int64_t length = cosine->fft.length;
    float complex *spectrum = fft_spectrum(&cosine->fft, scratch, 1);
    for (int64_t i = 0; i < (length + 1) / 2; i++) scratch[i] = values[2 * i];
    for (int64_t i = 0; i < length / 2; i++) scratch[length - 1 - i] = values[2 * i + 1];
    fftwf_execute_dft_r2c(cosine->fft.forward, scratch, spectrum);
    const float *v = (const float *)spectrum, *turns = (const float *)cosine->turns;
    for (int64_t k = 0; k <= length / 2; k++) values[k] = turns[2 * k] * v[2 * k] - turns[2 * k + 1] * v[2 * k + 1];
    for (int64_t k = 1; k < (length + 1) / 2; k++)
        values[length - k] = -(turns[2 * k] * v[2 * k + 1] + turns[2 * k + 1] * v[2 * k]);
}

void cosine_backward(const Cosine *cosine, float *values, float *scratch) {
    const int length = cosine->fft.length;
    float complex *spectrum = fft_spectrum(&cosine->fft, scratch, 1);
    for (int k = 0; k <= length / 2; k++)
        spectrum[k] = conjf(cosine->turns[k]) * (values[k] - I * (k ? values[length - k] : 0)) / (float)(4 * length);
    fftwf_execute_dft_c2r(cosine->fft.backward, spectrum, scratch);
    for (int u = 0; u < length; u++) values[u] = scratch[u % 2 ? length - 1 - u / 2 : u / 2];
}
