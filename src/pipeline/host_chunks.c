#include "pipeline/host_chunks.h"

#include <string.h>

#include "base/stop.h"
#include "operators/convert.h"

/* The buffer has a row of chunks, and then its lines in one slice. */
int64_t host_chunks_bytes(const Pyramid *pyramid, VoxelType type) {
    int64_t most = 0;
    for (const PyramidLevel *level = pyramid->levels; level < pyramid->levels + pyramid->level_count; level++)
        most = max_int64(most, chunk_row_voxels(level) + (int64_t)level->chunk_height * level->width);
    return most * voxel_bytes(type);
}

static int64_t place_in_file(const HostChunks *chunks, int number, int slice, int y) {
    const PyramidLevel *level = chunks->sink->pyramid.levels;
    int64_t voxels = 0;
    for (; number > 0; number--, level++) voxels += (int64_t)level->slices * level->height * level->width;
    return (voxels + ((int64_t)slice * level->height + y) * level->width) * voxel_bytes(chunks->type);
}

/* A row of chunks in the buffer, as if it were all of its level. */
typedef struct {
    int number; /* of the level */
    int first_slice, first_line;
    PyramidLevel layout;
    int64_t bytes;
} HeldRow;

static HeldRow describe_row(const HostChunks *chunks, ChunkRow row) {
    const Pyramid *pyramid = &chunks->sink->pyramid;
    const Box box = pyramid_chunk_box(pyramid, row, 0);
    PyramidLevel layout = pyramid->levels[row.level];
    layout.slices = span_length(box.slices);
    layout.height = span_length(box.area.y);
    layout.start = 0;
    return (HeldRow){.number = row.level,
                     .first_slice = box.slices.first,
                     .first_line = box.area.y.first,
                     .layout = layout,
                     .bytes = chunk_row_voxels(&layout) * voxel_bytes(chunks->type)};
}

static bool gather(const HostChunks *chunks, const HeldRow *row, Error *error) {
    const PyramidLevel *layout = &row->layout;
    const int64_t voxel = voxel_bytes(chunks->type), line_bytes = layout->width * voxel;
    char *lines = chunks->buffer + row->bytes;
    memset(chunks->buffer, 0, (size_t)row->bytes);
    for (int slice = 0; slice < layout->slices; slice++) {
        if (!scratch_read(chunks->scratch, lines, layout->height * line_bytes,
                          place_in_file(chunks, row->number, row->first_slice + slice, row->first_line), error))
            return false;
        for (int y = 0; y < layout->height; y++)
            for (int x = 0; x < layout->width; x += layout->chunk_width)
                memcpy(chunks->buffer + voxel_offset(layout, slice, y, x) * voxel, lines + y * line_bytes + x * voxel,
                       (size_t)(min_int(layout->chunk_width, layout->width - x) * voxel));
    }
    return true;
}

/* Adds the row's means to the next level in the file. */
static bool store_means(const HostChunks *chunks, const HeldRow *row, Error *error) {
    const int height = divide_up(row->layout.height, 2), width = divide_up(row->layout.width, 2);
    char *lines = chunks->buffer + row->bytes;
    for (int slice = 0; 2 * slice < row->layout.slices; slice++) {
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                put_voxel(lines, chunks->type, (int64_t)y * width + x,
                          mean_of_eight(chunks->buffer, chunks->type, &row->layout, slice, y, x));
        if (!scratch_write(chunks->scratch, lines, (int64_t)height * width * voxel_bytes(chunks->type),
                           place_in_file(chunks, row->number + 1, row->first_slice / 2 + slice, row->first_line / 2),
                           error))
            return false;
    }
    return true;
}

bool host_chunks_deliver(const HostChunks *chunks, Span block, int64_t clipped, Error *error) {
    const Sink *sink = chunks->sink;
    const Pyramid *pyramid = &sink->pyramid;
    for (int number = 0; number < pyramid->row_count; number++) {
        const ChunkRow row = pyramid_row(pyramid, block, number);
        const HeldRow held = describe_row(chunks, row);
        Strips whole = strips_of_whole(chunks->buffer, held.bytes);
        if (!keep_running(error) || !gather(chunks, &held, error) ||
            (row.level + 1 < pyramid->level_count && !store_means(chunks, &held, error)) ||
            !sink->take_chunks(sink->context, row, &whole, clipped, error))
            return false;
    }
    for (int level = 0; level < pyramid->level_count; level++) {
        const Span slices = pyramid_chunk_box(pyramid, (ChunkRow){.block = block, .level = level}, 0).slices;
        const int64_t start = place_in_file(chunks, level, slices.first, 0);
        scratch_discard(chunks->scratch, place_in_file(chunks, level, slices.end, 0) - start, start);
    }
    return true;
}
