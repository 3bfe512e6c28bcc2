/* Forward projection, a bundle of rays at a time, with the slices as vector lanes. */
#include "cpu/primitives.h"

_Static_assert((int)WALK_LANES == (int)LANES, "a slab is one set of lanes");

/* A bundle's rays cross a band of lines in turn, while its pixels are in the cache. */
enum { BUNDLE_VIEWS = 8, BUNDLE_COLUMNS = 16, BUNDLE_RAYS = BUNDLE_VIEWS * BUNDLE_COLUMNS, BAND_LINES = 32 };

typedef void Kernel(float *sums, const float *pixels, int size, const RayWalk *walk, Span lines);
#define KERNEL_FILE "cpu/project_kernel.h"
#include "cpu/each_vector_width.h"

Projector cpu_reserve_projector(const ProjectorTable *table, Arena *arena) {
    return (Projector){.rays = table->rays,
                       .pixels = arena_zeros(arena, bordered_pixels(table->size) * LANES * (int64_t)sizeof(float))};
}

/* Lanes beyond the job's slices keep older values, whose sums are not stored. */
static void pack_line(const void *shared, int plane, int y, int thread) {
    (void)plane, (void)thread;
    const ProjectJob *job = shared;
    const int lanes = span_length(job->slices);
    const float *lines[LANES];
    for (int lane = 0; lane < lanes; lane++) lines[lane] = line_of(&job->in, job->slices.first + lane, y);
    float *to = (float *)job->projector.pixels + ((int64_t)(y + 1) * (job->size + 2) + 1) * LANES;
    for (int x = 0; x < job->size; x++, to += LANES)
        for (int lane = 0; lane < lanes; lane++) to[lane] = lines[lane][x];
}

typedef struct {
    const ProjectJob *job;
    Kernel *kernel;
} Bundles;

static bool project_bundle(void *context, int bundle, int thread, Error *error) {
    (void)thread, (void)error;
    const Bundles *bundles = context;
    const ProjectJob *job = bundles->job;
    const int across = divide_up(job->columns, BUNDLE_COLUMNS);
    const int first_view = bundle / across * BUNDLE_VIEWS, first_column = bundle % across * BUNDLE_COLUMNS;
    const int views = min_int(BUNDLE_VIEWS, job->views - first_view),
              columns = min_int(BUNDLE_COLUMNS, job->columns - first_column);
    RayWalk walks[BUNDLE_RAYS];
    _Alignas(64) float sums[BUNDLE_RAYS][LANES] = {0};
    for (int ray = 0; ray < views * columns; ray++)
        walks[ray] = ray_walk(job, first_view + ray / columns, first_column + ray % columns);
    for (int first = 0; first < job->size; first += BAND_LINES)
        for (int ray = 0; ray < views * columns; ray++) {
            const Span lines = {max_int(first, walks[ray].lines.first),
                                min_int(first + BAND_LINES, walks[ray].lines.end)};
            if (lines.first < lines.end)
                bundles->kernel(sums[ray], job->projector.pixels, job->size, &walks[ray], lines);
        }
    for (int view = 0; view < views; view++) {
        const float length = (float)(1 / ray_spacing(&job->projector.rays[first_view + view]));
        for (int lane = 0; lane < span_length(job->slices); lane++) {
            float *out = line_of(&job->out, job->slices.first + lane, first_view + view) + first_column;
            for (int column = 0; column < columns; column++) out[column] = length * sums[view * columns + column][lane];
        }
    }
    return true;
}

bool cpu_project(Device *device, const ProjectJob *job, Error *error) {
    const Extent lines = {.planes = {0, 1}, .lines = job->size, .columns = job->size * LANES};
    const int count = divide_up(job->views, BUNDLE_VIEWS) * divide_up(job->columns, BUNDLE_COLUMNS);
    return cpu_each_line(device, &lines, pack_line, job, error) &&
           pool_run(device->pool, count, project_bundle, &(Bundles){job, KERNELS[cpu_vectors()]}, error);
}
