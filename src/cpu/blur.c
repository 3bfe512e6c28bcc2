/* Convolution along one axis. Each tap is added to a whole line, which vectorises. */
#include <string.h>

#include "cpu/primitives.h"

/* sums[x] += tap in[x + shift], with the end values repeated. */
static void add_shifted(float *restrict sums, const float *in, int count, int shift, float tap) {
    const int first = clamp_int(-shift, 0, count), end = clamp_int(count - shift, first, count);
    for (int x = 0; x < first; x++) sums[x] += tap * in[0];
    for (int x = first; x < end; x++) sums[x] += tap * in[x + shift];
    for (int x = end; x < count; x++) sums[x] += tap * in[count - 1];
}

static void blur_line(const void *shared, int plane, int line, int thread) {
    (void)thread;
    const BlurJob job = *(const BlurJob *)shared;
    const int columns = job.extent.columns, last = job.held.end - 1;
    float *sums = line_of(&job.out, plane, line);
    memset(sums, 0, (size_t)columns * sizeof *sums);
    for (int shift = -job.radius; shift <= job.radius; shift++) {
        const float *in =
            line_of(&job.in, job.axis == ALONG_PLANES ? clamp_int(plane + shift, job.held.first, last) : plane,
                    job.axis == ALONG_LINES ? clamp_int(line + shift, job.held.first, last) : line);
        add_shifted(sums, in, columns, job.axis == ALONG_COLUMNS ? shift : 0, job.taps[shift + job.radius]);
    }
    for (int column = 0; column < columns; column++) blur_store(&job, plane, line, column, sums[column]);
}

bool cpu_blur(Device *device, const BlurJob *job, Error *error) {
    return cpu_each_line(device, &job->extent, blur_line, job, error);
}
