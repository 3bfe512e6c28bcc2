/* A volume and ever coarser copies of it, all cut into chunks. Compiled as C and as CUDA C++.
 *
 * Each level has the means of 2 x 2 x 2 voxels of the one before, and its chunks are half as deep. So a block of slices
 * gives exactly one layer of chunks in every level, and needs no other block. In memory a block has its levels in turn,
 * a level its chunks row by row, and a chunk its voxels as [slice][y][x]. Zeros fill up the chunks at the edges. */
#pragma once

#include "geometry/shapes.h"

enum { COARSEST_SIDE = 256, MAX_LEVELS = 13 /* for MAX_ROWS slices */ };

typedef struct {
    int slices, height, width;
    int chunk_depth, chunk_height, chunk_width;
    int64_t start, block_stride; /* in voxels: where it lies within a block, and from one block to the next */
} PyramidLevel;

typedef struct {
    int level_count; /* 0 stands for plain slices */
    int row_count;   /* the rows of chunks in a block, in all levels */
    PyramidLevel levels[MAX_LEVELS];
} Pyramid;

/* The chunks that lie side by side in one level of a block. */
typedef struct {
    Span block; /* the slices of level 0 */
    int level, row;
} ChunkRow;

SHARED_INLINE int chunks_across(const PyramidLevel *level) {
    return divide_up(level->width, level->chunk_width);
}

SHARED_INLINE int chunks_down(const PyramidLevel *level) {
    return divide_up(level->height, level->chunk_height);
}

SHARED_INLINE int64_t chunk_voxels(const PyramidLevel *level) {
    return (int64_t)level->chunk_depth * level->chunk_height * level->chunk_width;
}

SHARED_INLINE int64_t chunk_row_voxels(const PyramidLevel *level) {
    return chunks_across(level) * chunk_voxels(level);
}

/* `slice` is the level's own, and counts from the first block in memory. */
SHARED_INLINE int64_t voxel_offset(const PyramidLevel *level, int slice, int y, int x) {
    const int depth = level->chunk_depth, height = level->chunk_height, width = level->chunk_width;
    const int64_t chunk = y / height * chunks_across(level) + x / width;
    return slice / depth * level->block_stride + level->start +
           ((chunk * depth + slice % depth) * height + y % height) * width + x % width;
}

/* Halves until no side is above COARSEST_SIDE. A block has `least_depth` slices, which is a power of two, or as many
 * more as one slice of the coarsest level needs; but no more than the volume. */
Pyramid pyramid_lay_out(int slices, int height, int width, int least_depth);

/* Row `number` of a block's row_count, from the finest level to the coarsest. */
ChunkRow pyramid_row(const Pyramid *pyramid, Span block, int number);

/* The voxels of its level that a chunk holds, without the zeros. */
Box pyramid_chunk_box(const Pyramid *pyramid, ChunkRow row, int column);

/* The block that has this slice. */
Span pyramid_block(const Pyramid *pyramid, int slice);
