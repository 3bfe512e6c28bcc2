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
    int binning;          /* the detector's pixels along a voxel's side, over all runs that led to it */
} VolumeShape;

/* What a reconstruction needs to know about corrected sinograms. Lengths are in their own pixels; NAN is unknown. */
typedef struct SinogramFacts {
    int views;
    const double *angles; /* radians */
    double center;
    const double *shifts; /* per view; NULL if there are none */
    double pixel_size_um, energy_kev, propagation_distance_mm;
    double source_distance_mm, center_row, laminography_deg; /* all NAN for an upright axis in a parallel beam */
    double opaque_level; /* line integrals from this one up were held at the least transmission */
} SinogramFacts;

/* Sinograms are stored as a volume whose slices have a line for each view. */
typedef struct {
    Content content;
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
    return units == UNITS_PER_CM ? "1/cm" : units == UNITS_PER_PIXEL ? "1/pixel" : "dimensionless";
}

static inline Units output_units(const OutputSettings *output) {
    return output->content == CONTENT_SINOGRAMS ? UNITS_NONE : output->units;
}

static inline const char *volume_quantity(const Volume *volume) {
    return volume->content == CONTENT_SINOGRAMS ? "line integral" : "attenuation";
}

static inline const char *slice_noun(Content content) {
    return content == CONTENT_SINOGRAMS ? "sinogram" : "slice";
}
