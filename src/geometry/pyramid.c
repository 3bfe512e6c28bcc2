#include "geometry/pyramid.h"

enum { FINEST_CHUNK_SIDE = 64 };

static int halved(int length, int times) {
    return ((max_int(length, 1) - 1) >> times) + 1;
}

/* Chunks widen as they get thinner, so that a reader gets about as many voxels with each request. */
static int chunk_side(int level) {
    return min_int(FINEST_CHUNK_SIDE << (level + 1) / 2, COARSEST_SIDE);
}

Pyramid pyramid_lay_out(int slices, int height, int width, int least_depth) {
    const int longest = max_int(slices, max_int(height, width));
    int coarsest = 0;
    while (coarsest + 1 < MAX_LEVELS && halved(longest, coarsest) > COARSEST_SIDE) coarsest++;
    const int depth = min_int(max_int(least_depth, 1 << coarsest), slices);
    Pyramid pyramid = {.level_count = coarsest + 1};
    int64_t voxels = 0;
    for (int i = 0; i <= coarsest; i++) {
        PyramidLevel *level = &pyramid.levels[i];
        *level = (PyramidLevel){.slices = halved(slices, i),
                                .height = halved(height, i),
                                .width = halved(width, i),
                                .chunk_depth = halved(depth, i),
                                .chunk_height = min_int(chunk_side(i), halved(height, i)),
                                .chunk_width = min_int(chunk_side(i), halved(width, i)),
                                .start = voxels};
        voxels += chunks_down(level) * chunk_row_voxels(level);
        pyramid.row_count += chunks_down(level);
    }
    for (int i = 0; i <= coarsest; i++) pyramid.levels[i].block_stride = voxels;
    return pyramid;
}

ChunkRow pyramid_row(const Pyramid *pyramid, Span block, int number) {
    int level = 0;
    while (number >= chunks_down(&pyramid->levels[level])) number -= chunks_down(&pyramid->levels[level++]);
    return (ChunkRow){.block = block, .level = level, .row = number};
}

static Span piece(int index, int length, int total) {
    return (Span){index * length, min_int((index + 1) * length, total)};
}

Box pyramid_chunk_box(const Pyramid *pyramid, ChunkRow row, int column) {
    const PyramidLevel *level = &pyramid->levels[row.level];
    return (Box){.area = {.x = piece(column, level->chunk_width, level->width),
                          .y = piece(row.row, level->chunk_height, level->height)},
                 .slices = piece(row.block.first / pyramid->levels[0].chunk_depth, level->chunk_depth, level->slices)};
}

Span pyramid_block(const Pyramid *pyramid, int slice) {
    const PyramidLevel *finest = &pyramid->levels[0];
    return piece(slice / finest->chunk_depth, finest->chunk_depth, finest->slices);
}
