/* Sizes the work, runs a pass per tile, and tries again with less when a card's memory was not there after all. */
#include <stdlib.h>

#include "base/log.h"
#include "pipeline/mosaic.h"
#include "pipeline/pass.h"

void pipeline_mark_rows(const Work *work, bool *rows) {
    /* Shorter blocks for Paganin lie on another grid, so mark a whole block around each range. */
    Chain chain = chain_create(work->plan, 1, 1);
    for (Link *link = chain.links; link < chain.links + chain.count; link++)
        if (link->stage == STAGE_PHASE) {
            link->reach += link->chunk - 1;
            link->chunk = 1;
        }
    chain_mark_rows(&chain, work->plan, work->ranges, work->range_count, rows);
}

static bool run_tiles(Pass pass, int *short_of_memory, Error *error) {
    const Geometry *geometry = &pass.work->plan->geometry;
    const Sizing *sizing = pass.sizing;
    pass.tile = (Window){{0, geometry->width}, {0, geometry->height}};
    if (sizing->tiles == 1) return pass_run(&pass, short_of_memory, error);
    Mosaic mosaic;
    bool ok = mosaic_open(&mosaic, pass.work->plan, pass.sink, sizing->writers, error);
    pass.sink = mosaic_sink(&mosaic);
    for (int y = 0; ok && y < geometry->height; y += sizing->tile_height)
        for (int x = 0; ok && x < geometry->width; x += sizing->tile_width) {
            pass.tile = mosaic.tile = (Window){{x, min_int(x + sizing->tile_width, geometry->width)},
                                               {y, min_int(y + sizing->tile_height, geometry->height)}};
            ok = pass_run(&pass, short_of_memory, error);
        }
    mosaic_close(&mosaic);
    return ok;
}

static void describe_worker(const Crew *crew, const Sizing *sizing, int worker, char *text, size_t size) {
    const WorkerSize *own = &sizing->workers[worker];
    const int length =
        snprintf(text, size, "%s: slabs of %d, %s of GPU memory, %s of host memory", crew->members[worker].device->name,
                 own->stream.slab, format_bytes(own->device_bytes).text, format_bytes(own->host_bytes).text);
    if (own->band_rows) snprintf(text + length, size - (size_t)length, ", bands of %d rows", own->band_rows);
}

static void log_sizing(const Work *work, const Crew *crew, const Sizing *sizing) {
    for (int i = 0; i < crew->count; i++) {
        char text[512];
        describe_worker(crew, sizing, i, text, sizeof text);
        if (sizing->workers[i].stream.slab == 0)
            log_warning("%s is left out: it has too little free memory", crew->members[i].device->name);
        else if (work->show_progress)
            log_verbose("%s", text);
    }
    if (sizing->tiles == 1 || !work->show_progress) return;
    const Geometry *geometry = &work->plan->geometry;
    const double across = min_int(sizing->tile_width + 2 * plan_denoise_reach(work->plan, 0), geometry->width);
    const double down = min_int(sizing->tile_height + 2 * plan_denoise_reach(work->plan, 1), geometry->height);
    log_info("denoising in %d tiles of %d x %d pixels to fit the memory: the scan is read once for each, and their "
             "halos make up to %.1f times the work",
             sizing->tiles, sizing->tile_width, sizing->tile_height,
             sizing->tiles * across * down / geometry->width / geometry->height);
}

static void sum_events(const Work *work, const unsigned long long *row_events, int64_t events[EVENT_KINDS]) {
    const Selection *selection = &work->plan->selection;
    for (int event = 0; event < EVENT_KINDS; event++) {
        unsigned long long sum = 0;
        for (int i = 0; i < work->range_count; i++)
            for (int slice = work->ranges[i].first; slice < work->ranges[i].end; slice++) {
                const int64_t row = selection->slice_rows[slice];
                for (int within = 0; within < selection->binning; within++)
                    sum += row_events[(row * selection->binning + within) * EVENT_KINDS + event];
                sum += row_events[(work->plan->scan->rows + row) * EVENT_KINDS + event];
            }
        events[event] = (int64_t)sum;
    }
}

static void without_limits(int64_t limits[MAX_WORKERS]) {
    for (int i = 0; i < MAX_WORKERS; i++) limits[i] = INT64_MAX;
}

bool pipeline_run(const Work *work, const Resources *resources, int64_t events[EVENT_KINDS], Error *error) {
    unsigned long long *row_events = allocate(front_event_count(work->plan), sizeof *row_events, error);
    int64_t limits[MAX_WORKERS];
    without_limits(limits);
    Sizing sizing;
    bool ok = false;
    while (row_events && sizing_choose(work, resources, limits, &sizing, error)) {
        log_sizing(work, resources->crew, &sizing);
        Progress progress;
        progress_begin(&progress, work->show_progress, work_slices(work), sizing.tiles);
        int short_of_memory = -1;
        ok = run_tiles((Pass){.work = work,
                              .resources = resources,
                              .sizing = &sizing,
                              .sink = work->sink,
                              .progress = &progress,
                              .row_events = row_events},
                       &short_of_memory, error);
        progress_end(&progress);
        if (short_of_memory < 0) break;
        log_info("%s; trying with less memory", error->message);
        limits[short_of_memory] = sizing.workers[short_of_memory].device_bytes - 1;
    }
    if (ok && events) sum_events(work, row_events, events);
    free(row_events);
    return ok;
}

bool pipeline_describe(const Work *work, const Resources *resources, FILE *stream, Error *error) {
    int64_t limits[MAX_WORKERS];
    without_limits(limits);
    Sizing sizing;
    if (!sizing_choose(work, resources, limits, &sizing, error)) return false;
    int64_t host_bytes = sizing.shared_host_bytes;
    for (int i = 0; i < resources->crew->count; i++) {
        if (sizing.workers[i].stream.slab == 0) continue;
        char text[512];
        describe_worker(resources->crew, &sizing, i, text, sizeof text);
        fprintf(stream, "worker       %s\n", text);
        host_bytes += sizing.workers[i].host_bytes;
    }
    fprintf(stream, "tiles        %d of %d x %d pixels\n", sizing.tiles, sizing.tile_width, sizing.tile_height);
    fprintf(stream, "threads      %d to read and compute, %d to write\n", pool_size(resources->pool), sizing.writers);
    fprintf(stream, "host memory  %s, within a cap of %s\n", format_bytes(host_bytes).text,
            format_bytes(resources->host_memory).text);
    return true;
}
