/* A matrix times the lines of each plane. Each weight is applied to a whole line, which vectorises. */
#include <string.h>

#include "cpu/primitives.h"

static void mix_line(const void *shared, int plane, int line, int thread) {
    (void)thread;
    const MixLinesJob *job = shared;
    const int columns = job->extent.columns;
    float *restrict out = line_of(&job->out, plane, line);
    if (!job->add) memset(out, 0, (size_t)columns * sizeof *out);
    for (int i = 0; i < job->in_lines; i++) {
        const float *in = line_of(&job->in, plane, i), weight = job->matrix[(int64_t)line * job->in_lines + i];
        for (int column = 0; column < columns; column++) out[column] += weight * in[column];
    }
}

bool cpu_mix_lines(Device *device, const MixLinesJob *job, Error *error) {
    return cpu_each_line(device, &job->extent, mix_line, job, error);
}
