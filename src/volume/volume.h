/* What the files of a volume say about it. */
#pragma once

#include <jansson.h>

#include "params/settings.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "voxels are written as they lie in memory");

/* The whole volume, not one shard's part. Slice i is named by its row, first_row + i * row_step. */
typedef struct {
    int slices, height, width;
    int first_row, row_step;
    double voxel_size_um; /* in x and y; times row_step in z. NAN when unknown */
} VolumeShape;

typedef struct {
    VoxelType type;
    VolumeShape shape;
    Units units;
    bool compressed;
    double range[2];    /* the values of the lowest and the highest level; NAN for float32, or when unknown */
    json_t *provenance; /* the program, the source and the parameters, as nested objects of strings; may be NULL */
} Volume;

/* Memory from malloc(), or a view of another's. */
typedef struct {
    void *data;
    int64_t size;
} Bytes;

static inline int64_t volume_slice_bytes(const Volume *volume) {
    return (int64_t)volume->shape.height * volume->shape.width * voxel_bytes(volume->type);
}

static inline int volume_row(const VolumeShape *shape, int slice) {
    return shape->first_row + slice * shape->row_step;
}

/* The value of one integer level. */
static inline double volume_level_step(const Volume *volume) {
    return (volume->range[1] - volume->range[0]) / (volume->type == VOXEL_UINT8 ? UINT8_MAX : UINT16_MAX);
}

static inline const char *volume_type_name(VoxelType type) {
    return type == VOXEL_FLOAT32 ? "float32" : type == VOXEL_UINT16 ? "uint16" : "uint8";
}

static inline const char *volume_units_name(Units units) {
    return units == UNITS_PER_CM ? "1/cm" : "1/pixel";
}
