/* Numbers as files store them, and their conversion to pixels. */
#ifndef RECON_SCAN_STACK_SAMPLES_H
#define RECON_SCAN_STACK_SAMPLES_H

#include "scan/scan.h"

typedef enum { SAMPLE_UNSIGNED, SAMPLE_SIGNED, SAMPLE_FLOAT } SampleKind;

typedef struct {
    SampleKind kind;
    int bytes;    /* 1, 2, 4 or 8; floats are IEEE, from 2 */
    bool swapped; /* not in the host's byte order */
} Sample;

PixelType sample_pixel_type(Sample sample);
const char *sample_name(Sample sample);

/* Whether the stored bytes are pixels of that type already, byte order aside. */
bool sample_is_pixel(Sample sample, PixelType type);

/* `type` is the sample's pixel type or a wider one. `from` needs no alignment, and may equal `to` where
 * sample_is_pixel(). */
void samples_convert(Sample sample, const void *from, int64_t count, PixelType type, void *to);

#endif
