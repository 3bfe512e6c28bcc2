#include "pipeline/mosaic.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"

static bool scratch_failed(const Mosaic *mosaic, Error *error) {
    return FAIL(error, STATUS_FAILED,
                "%s: the scratch file for tiles of slices failed: %s; make room there, or give denoising more memory "
                "so that it needs no tiles",
                mosaic->folder, io_failure());
}

/* In the output folder or, before that exists, the nearest folder above it. */
static bool open_scratch(Mosaic *mosaic, Error *error) {
    char *folder = mosaic->folder, name[MAX_PATH_BYTES];
    path_find_existing(mosaic->plan->settings.output.path, folder);
    mosaic->file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (mosaic->file >= 0) return true;
    if (!path_format(name, error, "%s/.recon-tiles-XXXXXX", folder)) return false;
    mosaic->file = mkstemp(name);
    return (mosaic->file >= 0 && unlink(name) == 0) || scratch_failed(mosaic, error);
}

bool mosaic_open(Mosaic *mosaic, const Plan *plan, Sink whole, int writers, Error *error) {
    *mosaic = (Mosaic){.plan = plan, .whole = whole, .file = -1};
    mosaic->clipped = allocate(plan->selection.slices, sizeof *mosaic->clipped, error);
    if (!mosaic->clipped) return false;
    for (int i = 0; i < writers; i++) {
        mosaic->slices[i] = allocate(plan_slice_bytes(plan), 1, error);
        if (!mosaic->slices[i]) return false;
    }
    return open_scratch(mosaic, error);
}

static bool take_tile(void *context, int slice, Strips *strips, int64_t clipped, int writer, Error *error) {
    Mosaic *mosaic = context;
    const char *voxels = strips->current.voxels;
    const Geometry *geometry = &mosaic->plan->geometry;
    const Window tile = mosaic->tile;
    const int64_t voxel = voxel_bytes(mosaic->plan->settings.output.type), bytes = plan_slice_bytes(mosaic->plan);
    /* A tile as wide as the slice is one piece; any other is one per line. */
    const int lines_per_piece = span_length(tile.x) == geometry->width ? span_length(tile.y) : 1;
    const int64_t piece = voxel * span_length(tile.x) * lines_per_piece;
    for (int64_t y = tile.y.first; y < tile.y.end; y += lines_per_piece, voxels += piece)
        if (!write_at(mosaic->file, voxels, piece, slice * bytes + (y * geometry->width + tile.x.first) * voxel))
            return scratch_failed(mosaic, error);
    mosaic->clipped[slice] += clipped;
    if (tile.x.end < geometry->width || tile.y.end < geometry->height) return true;
    if (!read_at(mosaic->file, mosaic->slices[writer], bytes, slice * bytes)) return scratch_failed(mosaic, error);
    /* Where holes cannot be punched, the space comes back when the file is closed. */
    fallocate(mosaic->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, slice * bytes, bytes);
    Strips joined = strips_of_whole(mosaic->slices[writer], bytes);
    return mosaic->whole.take(mosaic->whole.context, slice, &joined, mosaic->clipped[slice], writer, error);
}

Sink mosaic_sink(Mosaic *mosaic) {
    return (Sink){.take = take_tile, .context = mosaic};
}

void mosaic_close(Mosaic *mosaic) {
    if (mosaic->file >= 0) close(mosaic->file);
    for (int i = 0; i < MAX_WRITERS; i++) free(mosaic->slices[i]);
    free(mosaic->clipped);
}
