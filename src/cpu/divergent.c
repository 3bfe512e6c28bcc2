/* Backprojection in a divergent beam, a tile of pixels at a time, with the slices as vector lanes.
 *
 * The part of a view that the tile reads is first turned so that rows run fastest. Successive slices fall on nearly
 * successive rows, so a few unaligned vectors of rows hold all that a vector of slices needs, and nothing is gathered.
 */
#include <limits.h>
#include <string.h>

#include "cpu/primitives.h"

enum { TILE = 32, TILE_PIXELS = TILE * TILE, WINDOW_FLOATS = 8192 };

static const float ROUNDING = 0.01F; /* more than a row can be out */

/* The pixels of a tile that are computed, and how they fall in the current view. */
typedef struct {
    _Alignas(64) float sums[TILE_PIXELS][LANES];
    _Alignas(64) float heights[LANES];    /* of the slices, in whole rows from center_row */
    float x[TILE_PIXELS], y[TILE_PIXELS]; /* from the axis, with y up */
    int bins[TILE_PIXELS];
    float left[TILE_PIXELS], right[TILE_PIXELS]; /* the weights of that bin and the next */
    float row[TILE_PIXELS], step[TILE_PIXELS];   /* height h falls on row + h step, from center_row */
    float window[WINDOW_FLOATS];                 /* [bin][row] */
} Tile;

typedef void Kernel(const DivergentJob *job, int view, Span pixels, Tile *tile);

static void fill_window(const DivergentJob *job, int view, Span bins, Span rows, float *restrict window) {
    for (int row = rows.first; row < rows.end; row++, window++) {
        const int held = clamp_int(job->center_row + row, job->rows.first, job->rows.end - 1);
        const float *line = line_of(&job->in, held, view - job->views.first) + bins.first;
        for (int64_t bin = 0; bin < span_length(bins); bin++) window[bin * span_length(rows)] = line[bin];
    }
}

static inline int floor_to_int(float value) {
    return (int)value - (value < (float)(int)value);
}

#define KERNEL_FILE "cpu/divergent_kernel.h"
#include "cpu/each_vector_width.h"

static float *voxel_of(const DivergentJob *job, int lane, int x, int y) {
    return line_of(&job->out, job->slices.first + lane, y - job->area.y.first) + (x - job->area.x.first);
}

/* Returns how many pixels there are. */
static int begin_tile(const DivergentJob *job, Rectangle area, Tile *tile) {
    int count = 0;
    for (int lane = 0; lane < LANES; lane++) tile->heights[lane] = (float)(job->first_row + lane - job->center_row);
    for (int y = area.y.first; y < area.y.end; y++)
        for (int x = area.x.first; x < area.x.end; x++) {
            if (!in_circle(&job->circle, x, y)) continue;
            tile->x[count] = (float)(2 * x - job->circle.twice_x) / 2;
            tile->y[count] = (float)(job->circle.twice_y - 2 * y) / 2;
            memset(tile->sums[count], 0, sizeof tile->sums[count]);
            for (int lane = 0; job->accumulate && lane < span_length(job->slices); lane++)
                tile->sums[count][lane] = *voxel_of(job, lane, x, y);
            count++;
        }
    return count;
}

static void store_tile(const DivergentJob *job, Rectangle area, const Tile *tile) {
    for (int lane = 0; lane < span_length(job->slices); lane++)
        for (int y = area.y.first, pixel = 0; y < area.y.end; y++) {
            float *voxel = voxel_of(job, lane, area.x.first, y);
            for (int x = area.x.first; x < area.x.end; x++)
                *voxel++ = in_circle(&job->circle, x, y) ? job->scale * tile->sums[pixel++][lane] : 0;
        }
}

typedef struct {
    const DivergentJob *job;
    Kernel *kernel;
} Tiles;

static bool backproject_tile(void *context, int number, int thread, Error *error) {
    (void)thread, (void)error;
    const Tiles *tiles = context;
    const DivergentJob *job = tiles->job;
    const int across = divide_up(span_length(job->area.x), TILE);
    const int x = job->area.x.first + number % across * TILE, y = job->area.y.first + number / across * TILE;
    const Rectangle area = {{x, min_int(x + TILE, job->area.x.end)}, {y, min_int(y + TILE, job->area.y.end)}};
    Tile tile;
    const Span pixels = {0, begin_tile(job, area, &tile)};
    for (int view = job->views.first; pixels.end > 0 && view < job->views.end; view++)
        tiles->kernel(job, view, pixels, &tile);
    store_tile(job, area, &tile);
    return true;
}

bool cpu_divergent(Device *device, const DivergentJob *job, Error *error) {
    const int count = divide_up(span_length(job->area.x), TILE) * divide_up(span_length(job->area.y), TILE);
    return pool_run(device->pool, count, backproject_tile, &(Tiles){job, KERNELS[cpu_vectors()]}, error);
}
