#include "pipeline/tiles.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"

static bool scratch_failed(const TileJoiner *joiner, Error *error) {
    return FAIL(error, STATUS_FAILED,
                "%s: the scratch file for tiles of slices failed: %s; make room there, or give denoising more memory "
                "so that it needs no tiles",
                joiner->folder, io_failure());
}

/* In the output folder or, before that exists, the nearest folder above it. */
static bool open_scratch(TileJoiner *joiner, Error *error) {
    char *folder = joiner->folder, name[MAX_PATH_BYTES];
    path_find_existing(joiner->plan->input->settings->output.path, folder);
    joiner->file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (joiner->file >= 0) return true;
    if (!path_format(name, error, "%s/.recon-tiles-XXXXXX", folder)) return false;
    joiner->file = mkstemp(name);
    return (joiner->file >= 0 && unlink(name) == 0) || scratch_failed(joiner, error);
}

bool joiner_open(TileJoiner *joiner, const Plan *plan, Sink whole, int writers, Error *error) {
    *joiner = (TileJoiner){.plan = plan, .whole = whole, .file = -1};
    joiner->clipped = allocate(plan->geometry.grid.slices, sizeof *joiner->clipped, error);
    if (!joiner->clipped) return false;
    for (int i = 0; i < writers; i++) {
        joiner->blocks[i] = allocate(plan_slice_bytes(plan), (size_t)whole.depth, error);
        if (!joiner->blocks[i]) return false;
    }
    return open_scratch(joiner, error);
}

static bool take_tile(void *context, Span block, Strips *strips, int64_t clipped, int writer, Error *error) {
    TileJoiner *joiner = context;
    const char *voxels = strips->current.voxels;
    const Grid *grid = &joiner->plan->geometry.grid;
    const Rectangle tile = joiner->tile;
    const int64_t voxel = voxel_bytes(joiner->plan->type), slice_bytes = plan_slice_bytes(joiner->plan);
    /* A tile as wide as the slice is one piece; any other is one per line. */
    const int lines_per_piece = span_length(tile.x) == grid->width ? span_length(tile.y) : 1;
    const int64_t piece = voxel * span_length(tile.x) * lines_per_piece;
    for (int slice = block.first; slice < block.end; slice++)
        for (int64_t y = tile.y.first; y < tile.y.end; y += lines_per_piece, voxels += piece)
            if (!write_at(joiner->file, voxels, piece, slice * slice_bytes + (y * grid->width + tile.x.first) * voxel))
                return scratch_failed(joiner, error);
    joiner->clipped[block.first] += clipped;
    if (tile.x.end < grid->width || tile.y.end < grid->height) return true;
    const int64_t offset = block.first * slice_bytes, bytes = span_length(block) * slice_bytes;
    if (!read_at(joiner->file, joiner->blocks[writer], bytes, offset)) return scratch_failed(joiner, error);
    /* Where holes cannot be punched, the space comes back when the file is closed. */
    fallocate(joiner->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
    Strips joined = strips_of_whole(joiner->blocks[writer], bytes);
    return joiner->whole.take(joiner->whole.context, block, &joined, joiner->clipped[block.first], writer, error);
}

/* Every tile is made from the same rows, so the counts of one are those of the slice. */
static bool take_events(void *context, Span block, const int64_t events[EVENT_KINDS], Error *error) {
    const TileJoiner *joiner = context;
    return joiner->tile.x.first > 0 || joiner->tile.y.first > 0 ||
           joiner->whole.take_events(joiner->whole.context, block, events, error);
}

Sink joiner_sink(TileJoiner *joiner) {
    return (Sink){.take = take_tile,
                  .take_events = joiner->whole.take_events ? take_events : NULL,
                  .context = joiner,
                  .depth = joiner->whole.depth};
}

void joiner_close(TileJoiner *joiner) {
    if (joiner->file >= 0) close(joiner->file);
    for (int i = 0; i < MAX_WRITERS; i++) free(joiner->blocks[i]);
    free(joiner->clipped);
}
