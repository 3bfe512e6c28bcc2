#include "pipeline/tiles.h"

#include <stdlib.h>

#include "pipeline/host_chunks.h"

int64_t joiner_writer_bytes(const Plan *plan, const Sink *whole) {
    return takes_chunks(whole) ? host_chunks_bytes(&whole->pyramid, plan->type) : whole->depth * plan_slice_bytes(plan);
}

bool joiner_open(TileJoiner *joiner, const Plan *plan, Sink whole, int writers, Error *error) {
    *joiner = (TileJoiner){.plan = plan, .whole = whole, .scratch.file = -1};
    joiner->tallies = allocate(divide_up(plan->geometry.grid.slices, whole.depth), sizeof *joiner->tallies, error);
    if (!joiner->tallies) return false;
    for (int i = 0; i < writers; i++) {
        joiner->buffers[i] = allocate(joiner_writer_bytes(plan, &whole), 1, error);
        if (!joiner->buffers[i]) return false;
    }
    return scratch_open(&joiner->scratch, plan->input->settings->output.path, error);
}

static bool store_tile(const TileJoiner *joiner, int slice, const char *voxels, Error *error) {
    const int width = joiner->plan->geometry.grid.width;
    const Rectangle tile = joiner->tile;
    const int64_t voxel = voxel_bytes(joiner->plan->type), start = slice * plan_slice_bytes(joiner->plan);
    /* A tile as wide as the slice is one piece; any other is one per line. */
    const int lines_per_piece = span_length(tile.x) == width ? span_length(tile.y) : 1;
    const int64_t piece = voxel * span_length(tile.x) * lines_per_piece;
    for (int64_t y = tile.y.first; y < tile.y.end; y += lines_per_piece, voxels += piece)
        if (!scratch_write(&joiner->scratch, voxels, piece, start + (y * width + tile.x.first) * voxel, error))
            return false;
    return true;
}

static bool deliver(const TileJoiner *joiner, Span block, const BlockTally *tally, int writer, Error *error) {
    const Sink *whole = &joiner->whole;
    void *buffer = joiner->buffers[writer];
    int64_t events[EVENT_KINDS];
    for (int kind = 0; kind < EVENT_KINDS; kind++) events[kind] = tally->events[kind];
    if (whole->take_events && !whole->take_events(whole->context, block, events, error)) return false;
    if (takes_chunks(whole))
        return host_chunks_deliver(
            &(HostChunks){.sink = whole, .scratch = &joiner->scratch, .type = joiner->plan->type, .buffer = buffer},
            block, tally->clipped, error);
    const int64_t slice_bytes = plan_slice_bytes(joiner->plan);
    const int64_t offset = block.first * slice_bytes, bytes = span_length(block) * slice_bytes;
    if (!scratch_read(&joiner->scratch, buffer, bytes, offset, error)) return false;
    scratch_discard(&joiner->scratch, bytes, offset);
    Strips joined = strips_of_whole(buffer, bytes);
    return whole->take(whole->context, block, &joined, tally->clipped, writer, error);
}

/* The writer that completes a block hands it on. */
static bool take_tile(void *context, Span slice, Strips *strips, int64_t clipped, int writer, Error *error) {
    const TileJoiner *joiner = context;
    const Grid *grid = &joiner->plan->geometry.grid;
    const int depth = joiner->whole.depth, number = slice.first / depth;
    const Span block = {number * depth, min_int((number + 1) * depth, grid->slices)};
    BlockTally *tally = &joiner->tallies[number];
    if (!store_tile(joiner, slice.first, strips->current.voxels, error)) return false;
    tally->clipped += clipped;
    if (joiner->tile.x.end < grid->width || joiner->tile.y.end < grid->height) return true;
    return ++tally->whole_slices < span_length(block) || deliver(joiner, block, tally, writer, error);
}

/* Every tile is made from the same rows, so the counts of one are those of the slice. */
static bool take_events(void *context, Span slice, const int64_t events[EVENT_KINDS], Error *error) {
    (void)error;
    const TileJoiner *joiner = context;
    if (joiner->tile.x.first > 0 || joiner->tile.y.first > 0) return true;
    BlockTally *tally = &joiner->tallies[slice.first / joiner->whole.depth];
    for (int kind = 0; kind < EVENT_KINDS; kind++) tally->events[kind] += events[kind];
    return true;
}

Sink joiner_sink(TileJoiner *joiner, const Sink *whole) {
    return (Sink){
        .take = take_tile, .take_events = whole->take_events ? take_events : NULL, .context = joiner, .depth = 1};
}

void joiner_close(TileJoiner *joiner) {
    scratch_close(&joiner->scratch);
    for (int i = 0; i < MAX_WRITERS; i++) free(joiner->buffers[i]);
    free(joiner->tallies);
}
