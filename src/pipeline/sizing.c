#include "pipeline/sizing.h"

#include <math.h>
#include <stdlib.h>

#include "pipeline/tiles.h"
#include "pipeline/writer.h"

/* Left on a card for cuFFT's plans and for code that the driver loads later. */
#define CARD_RESERVE (256 * MEBIBYTE)

enum { SMALLEST_TILE = 8 };

typedef struct {
    const Work *work;
    Resources *resources;
    int longest_range; /* with its halo, in slices or in sinograms */
    int wanted_band_rows;
    int64_t device_budgets[MAX_WORKERS];
} Problem;

static void find_longest_range(Problem *problem) {
    const Work *work = problem->work;
    for (int i = 0; i < work->range_count; i++) {
        const Span slices = slices_with_halo(work->plan, work->ranges[i]);
        const int length = max_int(span_length(slices), span_length(sinograms_needed(work->plan, slices)));
        problem->longest_range = max_int(problem->longest_range, length);
    }
}

/* A band holds a whole group of rows that are decoded together, and enough more to be worth a pass over the files. */
static bool plan_reading(Problem *problem, Sizing *sizing, Error *error) {
    const Scan *scan = problem->work->plan->input->scan;
    bool *needed = allocate(scan->rows, sizeof *needed, error);
    if (!needed) return false;
    mark_needed_rows(problem->work, &problem->work->plan->corrections, needed);
    int count = 0;
    for (int row = 0; row < scan->rows; row++) count += needed[row];
    sizing->cached = row_cache_has(&problem->resources->cache, needed, scan->rows);
    free(needed);
    if (!sizing->cached) row_cache_drop(&problem->resources->cache);
    const int group = scan->frames[FRAMES_VIEWS].rows_decoded_together;
    if (!sizing->cached && group > 1)
        problem->wanted_band_rows = min_int(round_up(problem->resources->devices.backend->best_slab, group), count);
    return true;
}

static void find_device_budgets(Problem *problem, const int64_t *limits) {
    Devices *devices = &problem->resources->devices;
    for (int i = 0; i < devices->count; i++) {
        OpenDevice *open = &devices->list[i];
        int64_t budget = (devices->backend->free_bytes(open->device) - CARD_RESERVE) / open->sharers +
                         arena_held_bytes(&open->memory);
        if (problem->resources->gpu_memory && !devices->backend->on_host)
            budget = min_int64(budget, problem->resources->gpu_memory / open->sharers);
        problem->device_budgets[i] = min_int64(budget, limits[i]);
    }
}

/* The one that the workers will be given. */
static Sink sink_of(const Problem *problem, const Sizing *sizing) {
    return sizing->joined ? joiner_sink(NULL, &problem->work->sink) : problem->work->sink;
}

static WorkerSize measure(const Problem *problem, const Sizing *sizing, int worker, int slab, int chunk_views) {
    const Plan *plan = problem->work->plan;
    Devices *devices = &problem->resources->devices;
    WorkerSize size = {.stream = {.slab = min_int(slab, problem->longest_range),
                                  .memory_share = (double)slab / devices->backend->best_slab,
                                  .chunk_views = chunk_views,
                                  .tile_width = sizing->tile_width,
                                  .tile_height = sizing->tile_height}};
    Arena arena = {.device = devices->list[worker].device};
    const Sink sink = sink_of(problem, sizing);
    Stream stream;
    arena_begin(&arena, true);
    stream_reserve(&stream, plan, &sink, &size.stream, &arena);
    size.host_bytes = 2 * corrector_delivery_size(plan, size.stream.slab).bytes;
    if (chunk_views) size.host_bytes += PREPARED_PIECE_BYTES;
    *(devices->backend->on_host ? &size.host_bytes : &size.device_bytes) += arena.bytes;
    arena_free(&arena);
    return size;
}

/* Writers spend their time in the kernel, copying. More than one for each core would hold up the readers, and be
 * interrupted while they hold the locks of the folder or the driver. */
static void choose_writers(const Problem *problem, Sizing *sizing) {
    const Plan *plan = problem->work->plan;
    Resources *resources = problem->resources;
    const bool on_host = resources->devices.backend->on_host;
    const int64_t voxel = voxel_bytes(plan->type), threads = pool_size(resources->pool);
    const Sink *whole = &problem->work->sink, sink = sink_of(problem, sizing);
    const int lines = sizing->tile_height * sink.depth;
    const int64_t line = voxel * sizing->tile_width, strip = sink.strip_bytes;
    sizing->strip_lines = strip ? (int)min_int64(max_int64(strip / line, 1), lines) : lines;
    sizing->writer_bytes =
        on_host ? 0 : writer_buffer_bytes(plan, &sink, line, sizing->tile_height, sizing->strip_lines);
    const int64_t each =
        sizing->writer_bytes + whole->working_bytes + (sizing->joined ? joiner_writer_bytes(plan, whole) : 0);
    const int cores = divide_up(pool_size(resources->pool), max_int(resources->pipelines, 1));
    const int64_t wanted = min_int64(on_host ? 1 + cores / 8 : cores, min_int(work_slices(problem->work), MAX_WRITERS));
    sizing->writers = (int)max_int64(min_int64(wanted, resources->host_memory / 8 / max_int64(each, 1)), 1);
    sizing->shared_host_bytes =
        sizing->writers * each + threads * plan->input->scan->scratch_bytes_per_thread + resources->cache.bytes;
}

/* The chunk to try after this one, or 0. Chunks go by way of a file, so half a slab with all views is tried first. */
static int smaller_chunk(const Problem *problem, int slab, int chunk_views) {
    const Plan *plan = problem->work->plan;
    const int before = chunk_views ? chunk_views : plan->geometry.views;
    const bool allowed = plan->method.kind->prepare && slab < problem->resources->devices.backend->best_slab;
    return allowed && before > VIEW_GROUP ? round_up(before / 2, VIEW_GROUP) : 0;
}

int64_t sizing_host_bytes(const Sizing *sizing) {
    int64_t bytes = sizing->shared_host_bytes;
    for (int i = 0; i < COUNT_OF(sizing->workers); i++)
        if (sizing->workers[i].stream.slab) bytes += sizing->workers[i].host_bytes;
    return bytes;
}

static double fullness(const Problem *problem, const Sizing *sizing) {
    double most = (double)sizing_host_bytes(sizing) / (double)problem->resources->host_memory;
    for (int i = 0; i < problem->resources->devices.count; i++)
        most = fmax(most, (double)sizing->workers[i].device_bytes / fmax((double)problem->device_budgets[i], 1));
    return most;
}

/* Gives every worker the thickest slab that fits, leaving `band_share` of its host memory to a band. */
static bool fit_workers(const Problem *problem, Sizing *sizing, int least_slab, double band_share) {
    const Plan *plan = problem->work->plan;
    const Devices *devices = &problem->resources->devices;
    choose_writers(problem, sizing);
    const int64_t host = (problem->resources->host_memory - sizing->shared_host_bytes) / devices->count;
    const int64_t row_bytes = row_block_bytes(plan->input, 1);
    const int64_t for_band = min_int64(problem->wanted_band_rows * row_bytes, (int64_t)(band_share * (double)host));
    bool any = false;
    for (int i = 0; i < devices->count; i++) {
        WorkerSize *size = &sizing->workers[i];
        bool fits = false;
        for (int slab = devices->backend->best_slab; !fits && slab >= least_slab; slab /= 2) {
            int chunk_views = 0;
            do {
                *size = measure(problem, sizing, i, slab, chunk_views);
                fits = size->device_bytes <= problem->device_budgets[i] && size->host_bytes + for_band <= host;
                chunk_views = smaller_chunk(problem, slab, chunk_views);
            } while (!fits && chunk_views);
        }
        if (fits) size->band_rows = (int)min_int64(problem->wanted_band_rows, (host - size->host_bytes) / row_bytes);
        if (fits && size->band_rows) size->host_bytes += row_block_bytes(plan->input, size->band_rows);
        if (!fits) size->stream.slab = 0;
        any = any || fits;
    }
    sizing->fullness = fullness(problem, sizing);
    return any;
}

static void set_tiles(const Grid *grid, Sizing *sizing, int across, int down) {
    sizing->tile_width = divide_up(grid->width, across);
    sizing->tile_height = divide_up(grid->height, down);
    sizing->tiles = divide_up(grid->width, sizing->tile_width) * divide_up(grid->height, sizing->tile_height);
}

/* Tries ever more tiles, by cutting their longer side, until they would be narrower than `smallest`. */
static bool fit_tiles(const Problem *problem, Sizing *sizing, int least_slab, int smallest, double band_share) {
    const Plan *plan = problem->work->plan;
    for (int across = 1, down = 1;;) {
        set_tiles(&plan->geometry.grid, sizing, across, down);
        sizing->joined = sizing->tiles > 1;
        if (fit_workers(problem, sizing, least_slab, band_share)) return true;
        /* With a joiner, a worker needs no room for whole blocks. */
        if (!sizing->joined && problem->work->sink.depth > 1) {
            sizing->joined = true;
            if (fit_workers(problem, sizing, least_slab, band_share)) return true;
        }
        /* An iterative method solves for whole slices, so tiles would only repeat its work. */
        if (!plan->denoiser.kind || plan->method.iterations ||
            max_int(sizing->tile_width, sizing->tile_height) <= smallest)
            return false;
        int *cuts = sizing->tile_height >= sizing->tile_width ? &down : &across;
        *cuts += 1 + *cuts / 8;
    }
}

/* Tiles read the scan again and thin slabs waste lanes, so each is pushed to its end only when the other fails. */
static bool fit(const Problem *problem, Sizing *sizing) {
    const int halo = problem->work->plan->denoiser.reach[0], roomy = max_int(16 * halo, 256);
    return fit_tiles(problem, sizing, 8, roomy, 0.7) || fit_tiles(problem, sizing, 1, SMALLEST_TILE, 0.7) ||
           (problem->wanted_band_rows > 0 && fit_tiles(problem, sizing, 1, SMALLEST_TILE, 0));
}

/* Rounded up, so that a cap of what is printed suffices. */
static ByteText format_needed(int64_t bytes) {
    int64_t unit = 1;
    while (bytes / unit >= 1024) unit *= 1024;
    return format_bytes(bytes + unit / 20);
}

static bool report_shortage(const Problem *problem, const Sizing *sizing, Error *error) {
    Resources *resources = problem->resources;
    const WorkerSize *least = &sizing->workers[0];
    const char *advice = "or use input.binning, input.views, input.columns or a smaller region";
    if (least->device_bytes > max_int64(problem->device_budgets[0], 0))
        return FAIL(error, STATUS_FAILED,
                    "not enough GPU memory: the smallest slab needs %s, and %s has %s for it; free the card, raise "
                    "run.gpu_memory, %s",
                    format_needed(least->device_bytes).text, resources->devices.list[0].device->name,
                    format_bytes(max_int64(problem->device_budgets[0], 0)).text, advice);
    return FAIL(error, STATUS_FAILED,
                "not enough host memory: the smallest slab needs %s, and the cap is %s; raise run.host_memory, "
                "lower run.threads, %s",
                format_needed(least->host_bytes * resources->devices.count + sizing->shared_host_bytes).text,
                format_bytes(resources->host_memory).text, advice);
}

bool sizing_choose(const Work *work, Resources *resources, const int64_t *device_limits, Sizing *sizing, Error *error) {
    Problem problem = {.work = work, .resources = resources};
    *sizing = (Sizing){0};
    find_longest_range(&problem);
    find_device_budgets(&problem, device_limits);
    if (!plan_reading(&problem, sizing, error)) return false;
    if (fit(&problem, sizing)) return true;
    if (resources->cache.bytes) {
        row_cache_drop(&resources->cache);
        if (!plan_reading(&problem, sizing, error)) return false;
        if (fit(&problem, sizing)) return true;
    }
    return report_shortage(&problem, sizing, error);
}
