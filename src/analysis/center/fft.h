/* Real transforms of one length. They are planned on the calling thread without timing, and run on any thread. */
#pragma once

#include <complex.h>
#include <fftw3.h>

#include "base/sizes.h"

typedef struct {
    int length;
    fftwf_plan forward, backward;
} Fft;

/* Takes the next fast length from `least_length` on, which is even. fft_destroy() is due after a failure too. */
bool fft_create(int least_length, Fft *fft, Error *error) MUST_CHECK;
bool fft_create_exactly(int length, Fft *fft, Error *error) MUST_CHECK;
void fft_destroy(Fft *fft);

/* `count` zeroed arrays in one block for fftwf_free(). Each can hold a signal or its spectrum. */
float *fft_allocate(const Fft *fft, int count, Error *error) MUST_CHECK;
float *fft_signal(const Fft *fft, float *block, int index);
float complex *fft_spectrum(const Fft *fft, float *block, int index);
