/* Backprojection, a tile of pixels at a time, with the slices as vector lanes. */
#include <string.h>

#include "cpu/primitives.h"

/* The bins that a tile reads of one group of views stay in the L1 cache. */
enum { TILE = 32, GROUP_VIEWS = 8 };
_Static_assert(CELL_MULTIPLE % TILE == 0, "a tile lies in one cell");

typedef float TileSums[TILE][TILE][LANES];

typedef struct {
    const float *bins; /* the first that the tile reads */
    float corner, dx, dy;
} TileRay;

typedef struct {
    int count;
    BinWeights weights;
    TileRay rays[GROUP_VIEWS];
    const float *upcoming[GROUP_VIEWS];
} ViewBatch;

typedef void Kernel(TileSums sums, const ViewBatch *group);
#define KERNEL_FILE "cpu/backproject_kernel.h"
#include "cpu/each_vector_width.h"

/* Tiles lie on a grid from the region's corner, so that a pixel's sum does not depend on the area. */
typedef struct {
    const BackprojectJob *job;
    Kernel *kernel;
    Rectangle grid;
} Tiles;

static TileRay tile_ray(const BackprojectJob *job, int view, int x, int y) {
    const Ray *ray = &job->in.rays[view];
    const double nearest = job->weights == WEIGHTS_NEAREST ? 0.5 : 0;
    const double position = bin_of_pixel(job, ray, x, y) + nearest;
    const int first = (int)(position + (TILE - 1) * ((ray->dx < 0 ? ray->dx : 0) + (ray->dy < 0 ? ray->dy : 0)) - 0.01);
    const int64_t bin = (int64_t)(view - job->slots.first) * job->in.stride + first;
    return (TileRay){.bins = (const float *)job->in.values + bin * LANES,
                     .corner = (float)(position - first),
                     .dx = (float)ray->dx,
                     .dy = (float)ray->dy};
}

static void add_views(const Tiles *tiles, Span views, int x, int y, TileSums sums) {
    const BackprojectJob *job = tiles->job;
    const int count = span_length(views);
    TileRay rays[MOST_CHUNK_VIEWS];
    for (int i = 0; i < count; i++) rays[i] = tile_ray(job, views.first + i, x, y);
    ViewBatch group = {.weights = job->weights};
    for (int first = 0; first < count; first += GROUP_VIEWS) {
        group.count = min_int(GROUP_VIEWS, count - first);
        for (int i = 0; i < group.count; i++) {
            group.rays[i] = rays[first + i];
            group.upcoming[i] = rays[min_int(first + i + GROUP_VIEWS, count - 1)].bins;
        }
        tiles->kernel(sums, &group);
    }
}

/* Between chunks the sums wait in the slices, so views are always added in plain order. A line of the tile goes by way
 * of `lines`: in short copies, the cache misses of all slices overlap. */
typedef float TileLines[LANES][TILE];

static float *first_pixel(const BackprojectJob *job, int lane, int x, int y) {
    const Rectangle area = job->area;
    return line_of(&job->out, job->slices.first + lane, y - area.y.first) + (x - area.x.first);
}

static void copy_pixels(float *to, const float *from, int count) {
    if (count == TILE)
        memcpy(to, from, TILE * sizeof *to); /* inlined, as its size is known */
    else
        memcpy(to, from, (size_t)count * sizeof *to);
}

static void load_sums(const BackprojectJob *job, Rectangle pixels, TileSums sums) {
    _Alignas(64) TileLines lines = {0};
    for (int y = pixels.y.first; y < pixels.y.end; y++) {
        for (int lane = 0; lane < span_length(job->slices); lane++)
            copy_pixels(&lines[lane][pixels.x.first % TILE], first_pixel(job, lane, pixels.x.first, y),
                        span_length(pixels.x));
        for (int x = 0; x < TILE; x++)
            for (int lane = 0; lane < LANES; lane++) sums[y % TILE][x][lane] = lines[lane][x];
    }
}

static void store_sums(const BackprojectJob *job, Rectangle pixels, TileSums sums) {
    _Alignas(64) TileLines lines;
    for (int y = pixels.y.first; y < pixels.y.end; y++) {
        for (int x = pixels.x.first; x < pixels.x.end; x++)
            if (!in_circle(&job->circle, x, y)) memset(sums[y % TILE][x % TILE], 0, sizeof sums[0][0]);
        for (int x = 0; x < TILE; x++)
            for (int lane = 0; lane < LANES; lane++) lines[lane][x] = sums[y % TILE][x][lane];
        for (int lane = 0; lane < span_length(job->slices); lane++)
            copy_pixels(first_pixel(job, lane, pixels.x.first, y), &lines[lane][pixels.x.first % TILE],
                        span_length(pixels.x));
    }
}

static bool backproject_tile(void *context, int tile, int thread, Error *error) {
    (void)thread, (void)error;
    const Tiles *tiles = context;
    const BackprojectJob *job = tiles->job;
    const Rectangle area = job->area;
    const int x = (tiles->grid.x.first + tile % span_length(tiles->grid.x)) * TILE;
    const int y = (tiles->grid.y.first + tile / span_length(tiles->grid.x)) * TILE;
    const Rectangle pixels = {{max_int(x, area.x.first), min_int(x + TILE, area.x.end)},
                              {max_int(y, area.y.first), min_int(y + TILE, area.y.end)}};
    /* A tile with no pixel to compute would read beyond the margins. */
    const bool has_work = touches_circle(&job->circle, pixels);
    if (!has_work && job->accumulate) return true;
    _Alignas(64) TileSums sums = {0};
    if (job->accumulate) load_sums(job, pixels, sums);
    for (int first = job->slots.first; has_work && first < job->slots.end; first += MOST_CHUNK_VIEWS)
        add_views(tiles, (Span){first, min_int(first + MOST_CHUNK_VIEWS, job->slots.end)}, x, y, sums);
    store_sums(job, pixels, sums);
    return true;
}

bool cpu_backproject(Device *device, const BackprojectJob *job, Error *error) {
    const Rectangle area = job->area;
    Tiles tiles = {.job = job,
                   .kernel = KERNELS[cpu_vectors()],
                   .grid = {{area.x.first / TILE, divide_up(area.x.end, TILE)},
                            {area.y.first / TILE, divide_up(area.y.end, TILE)}}};
    return pool_run(device->pool, span_length(tiles.grid.x) * span_length(tiles.grid.y), backproject_tile, &tiles,
                    error);
}
