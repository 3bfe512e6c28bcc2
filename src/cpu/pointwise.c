/* One parallel loop for each per-point formula of src/stages. */
#include <string.h>

#include "cpu/device.h"

enum { POINTS_PER_ITEM = 1 << 15 };

typedef struct {
    const Extent *extent;
    LineTask task;
    const void *job;
    int lines_per_item, items_per_plane;
} Lines;

static bool run_lines(void *context, int item, int thread, Error *error) {
    (void)error;
    const Lines *lines = context;
    const int plane = lines->extent->planes.first + item / lines->items_per_plane;
    const int first = item % lines->items_per_plane * lines->lines_per_item;
    for (int line = first; line < min_int(first + lines->lines_per_item, lines->extent->lines); line++)
        lines->task(lines->job, plane, line, thread);
    return true;
}

bool cpu_each_line(Device *device, const Extent *extent, LineTask task, const void *job, Error *error) {
    Lines lines = {extent, task, job, divide_up(POINTS_PER_ITEM, min_int(extent->columns, POINTS_PER_ITEM)), 0};
    lines.items_per_plane = divide_up(extent->lines, lines.lines_per_item);
    return pool_run(cpu_of(device)->pool, span_length(extent->planes) * lines.items_per_plane, run_lines, &lines,
                    error);
}

static void add_events(const Extent *extent, int plane, const unsigned counts[EVENT_KINDS]) {
    for (int event = EVENT_NONE + 1; extent->events && event < EVENT_KINDS; event++)
        if (counts[event])
            __atomic_fetch_add(&extent->events[(plane - extent->planes.first) * EVENT_KINDS + event], counts[event],
                               __ATOMIC_RELAXED);
}

/* The job is copied so that the compiler knows that no store changes it, and finds each line once. */
#define DEFINE_STAGE(name, Job)                                                                                        \
    static void name##_line(const void *shared, int plane, int line, int thread) {                                     \
        (void)thread;                                                                                                  \
        const Job job = *(const Job *)shared;                                                                          \
        unsigned counts[EVENT_KINDS] = {0};                                                                            \
        for (int column = 0; column < job.extent.columns; column++) {                                                  \
            const Event event = name##_at(&job, plane, line, column);                                                  \
            if (event != EVENT_NONE) counts[event]++;                                                                  \
        }                                                                                                              \
        add_events(&job.extent, plane, counts);                                                                        \
    }                                                                                                                  \
    static bool run_##name(Device *device, const Job *job, Error *error) {                                             \
        return cpu_each_line(device, &job->extent, name##_line, job, error);                                           \
    }
POINTWISE_STAGES(DEFINE_STAGE)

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

static bool run_mix_lines(Device *device, const MixLinesJob *job, Error *error) {
    return cpu_each_line(device, &job->extent, mix_line, job, error);
}

void cpu_add_pointwise_stages(Backend *backend) {
#define ADD_STAGE(name, Job) backend->name = run_##name;
    POINTWISE_STAGES(ADD_STAGE)
    ADD_STAGE(mix_lines, MixLinesJob)
}
