/* Sizes the work, runs a pass per tile, and tries again with less when a card's memory was not there after all. */
#include "pipeline/pipeline.h"

#include <math.h>
#include <stdlib.h>

#include "base/log.h"
#include "pipeline/held_rows.h"
#include "pipeline/pass.h"
#include "pipeline/tiles.h"

static bool run_tiles(Pass pass, int *short_of_memory, Error *error) {
    const Grid *grid = &pass.work->plan->geometry.grid;
    const Sizing *sizing = pass.sizing;
    pass.tile = grid_area(grid);
    if (!sizing->joined) return pass_run(&pass, short_of_memory, error);
    TileJoiner joiner;
    bool ok = joiner_open(&joiner, pass.work->plan, pass.sink, sizing->writers, error);
    pass.sink = joiner_sink(&joiner, &joiner.whole);
    for (int y = 0; ok && y < grid->height; y += sizing->tile_height)
        for (int x = 0; ok && x < grid->width; x += sizing->tile_width) {
            pass.tile = joiner.tile = (Rectangle){{x, min_int(x + sizing->tile_width, grid->width)},
                                                  {y, min_int(y + sizing->tile_height, grid->height)}};
            ok = pass_run(&pass, short_of_memory, error);
        }
    joiner_close(&joiner);
    return ok;
}

static void describe_worker(const Devices *devices, const Sizing *sizing, int worker, char *text, size_t size) {
    const WorkerSize *own = &sizing->workers[worker];
    int length =
        snprintf(text, size, "%s: slabs of %d, %s of GPU memory, %s of host memory", devices->list[worker].device->name,
                 own->stream.slab, format_bytes(own->device_bytes).text, format_bytes(own->host_bytes).text);
    if (own->band_rows) length += snprintf(text + length, size - (size_t)length, ", bands of %d rows", own->band_rows);
    if (own->stream.chunk_views)
        snprintf(text + length, size - (size_t)length, ", chunks of %d views", own->stream.chunk_views);
}

static void log_sizing(const Work *work, const Devices *devices, const Sizing *sizing) {
    for (int i = 0; i < devices->count; i++) {
        char text[512];
        describe_worker(devices, sizing, i, text, sizeof text);
        if (sizing->workers[i].stream.slab == 0)
            log_warning("%s is left out: it has too little free memory", devices->list[i].device->name);
        else if (work->show_progress)
            log_verbose("%s", text);
        if (sizing->workers[i].stream.slab && sizing->workers[i].stream.chunk_views && work->show_progress)
            log_info("the rows that a slab needs do not fit the memory of %s, so they pass through a scratch file, "
                     "which is slower",
                     devices->list[i].device->name);
    }
    if (sizing->joined && sizing->tiles == 1 && work->show_progress)
        log_info("blocks of %d slices do not fit the memory, so they pass through a scratch file, which is slower",
                 work->sink.depth);
    if (sizing->tiles == 1 || !work->show_progress) return;
    const Grid *grid = &work->plan->geometry.grid;
    const double across = min_int(sizing->tile_width + 2 * work->plan->denoiser.reach[0], grid->width);
    const double down = min_int(sizing->tile_height + 2 * work->plan->denoiser.reach[1], grid->height);
    log_info("denoising in %d tiles of %d x %d pixels to fit the memory: the scan is read once for each, and their "
             "halos make up to %.1f times the work",
             sizing->tiles, sizing->tile_width, sizing->tile_height,
             sizing->tiles * across * down / grid->width / grid->height);
}

/* Also lends the pool to the devices. */
static void begin_sizing(Resources *resources, int64_t limits[MAX_WORKERS]) {
    for (int i = 0; i < resources->devices.count; i++) {
        resources->devices.list[i].device->pool = resources->pool;
        limits[i] = INT64_MAX;
    }
}

static bool run_part(const Work *work, Resources *resources, Error *error) {
    if (work->range_count == 0) return true;
    int64_t limits[MAX_WORKERS];
    begin_sizing(resources, limits);
    Sizing sizing;
    bool ok = false;
    while (sizing_choose(work, resources, limits, &sizing, error)) {
        log_sizing(work, &resources->devices, &sizing);
        Progress progress;
        progress_begin(&progress, work->show_progress, work_slices(work), sizing.tiles);
        int short_of_memory = -1;
        ok = run_tiles(
            (Pass){.work = work, .resources = resources, .sizing = &sizing, .sink = work->sink, .progress = &progress},
            &short_of_memory, error);
        progress_end(&progress);
        if (short_of_memory < 0) break;
        log_info("%s; trying with less memory", error->message);
        limits[short_of_memory] = sizing.workers[short_of_memory].device_bytes - 1;
    }
    return ok;
}

/* The slices whose rows are in the cache come first, since the others need its memory. */
bool pipeline_run(const Work *work, Resources *resources, Error *error) {
    if (resources->cache.bytes == 0 || work->range_count == 0) return run_part(work, resources, error);
    SplitWork split;
    bool ok = split_after_held_rows(work, &resources->cache, &split, error);
    if (ok && work->show_progress && split.held.range_count && split.rest.range_count)
        log_info("the scan does not fit the memory: %d slices come from the rows that are decoded already, and then "
                 "the other %d",
                 work_slices(&split.held), work_slices(&split.rest));
    ok = ok && run_part(&split.held, resources, error) && run_part(&split.rest, resources, error);
    free(split.ranges);
    return ok;
}

static bool size_without_running(const Work *work, Resources *resources, Sizing *sizing, Error *error) {
    int64_t limits[MAX_WORKERS];
    begin_sizing(resources, limits);
    return sizing_choose(work, resources, limits, sizing, error);
}

bool pipeline_check_memory(const Work *work, Resources *resources, Error *error) {
    Sizing sizing;
    return size_without_running(work, resources, &sizing, error);
}

double pipeline_fullness(const Work *work, Resources *resources) {
    Work whole = *work;
    whole.ranges = &(Span){0, work->plan->geometry.grid.slices};
    whole.range_count = 1;
    Sizing sizing;
    Error shortage;
    return size_without_running(&whole, resources, &sizing, &shortage) ? sizing.fullness : INFINITY;
}

bool pipeline_describe(const Work *work, Resources *resources, FILE *stream, Error *error) {
    Sizing sizing;
    if (!size_without_running(work, resources, &sizing, error)) return false;
    for (int i = 0; i < resources->devices.count; i++) {
        if (sizing.workers[i].stream.slab == 0) continue;
        char text[512];
        describe_worker(&resources->devices, &sizing, i, text, sizeof text);
        fprintf(stream, "worker       %s\n", text);
    }
    fprintf(stream, "tiles        %d of %d x %d pixels\n", sizing.tiles, sizing.tile_width, sizing.tile_height);
    if (sizing.joined && work->sink.depth > 1)
        fprintf(stream, "blocks       of %d slices pass through a scratch file\n", work->sink.depth);
    fprintf(stream, "threads      %d to read and compute, %d to write\n", pool_size(resources->pool), sizing.writers);
    fprintf(stream, "host memory  %s, within a cap of %s\n", format_bytes(sizing_host_bytes(&sizing)).text,
            format_bytes(resources->host_memory).text);
    return true;
}
