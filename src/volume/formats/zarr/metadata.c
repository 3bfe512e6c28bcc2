#include "volume/formats/zarr/metadata.h"

#include <math.h>

/* json_pack() takes over each "o", and gives NULL if one is NULL. So a failure anywhere arrives here. */
static char *to_text(json_t *json) {
    char *text = json ? json_dumps(json, JSON_INDENT(2)) : NULL;
    json_decref(json);
    return text;
}

static json_t *appended(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *configured(const char *name, json_t *configuration) {
    return json_pack("{s:s, s:o}", "name", name, "configuration", configuration);
}

static json_t *little_endian(void) {
    return configured("bytes", json_pack("{s:s}", "endian", "little"));
}

static json_t *sharding(const ZarrImage *image, const PyramidLevel *level) {
    json_t *codecs = json_pack("[o]", little_endian());
    if (image->compressed)
        codecs = appended(codecs, configured("zstd", json_pack("{s:i, s:b}", "level", ZARR_ZSTD_LEVEL, "checksum", 0)));
    return configured("sharding_indexed",
                      json_pack("{s:[iii], s:o, s:[o, {s:s}], s:s}", "chunk_shape", level->chunk_depth,
                                level->chunk_height, level->chunk_width, "codecs", codecs, "index_codecs",
                                little_endian(), "name", "crc32c", "index_location", "end"));
}

/* To the array, a shard is one chunk. */
char *zarr_describe_level(const ZarrImage *image, int number) {
    const PyramidLevel *level = &image->pyramid->levels[number];
    json_t *grid = configured("regular", json_pack("{s:[iii]}", "chunk_shape", level->chunk_depth, level->chunk_height,
                                                   chunks_across(level) * level->chunk_width));
    return to_text(json_pack(
        "{s:i, s:s, s:[iii], s:s, s:i, s:[sss], s:o, s:o, s:[o], s:{}}", "zarr_format", 3, "node_type", "array",
        "shape", level->slices, level->height, level->width, "data_type", volume_type_name(image->type), "fill_value",
        0, "dimension_names", "z", "y", "x", "chunk_grid", grid, "chunk_key_encoding",
        configured("default", json_pack("{s:s}", "separator", "/")), "codecs", sharding(image, level), "attributes"));
}

/* Without a voxel size, lengths are in pixels and have no unit. */
static json_t *axis(const VolumeShape *shape, const char *name) {
    return json_pack("{s:s, s:s, s:s*}", "name", name, "type", "space", "unit",
                     shape->voxel_size_um > 0 ? "micrometer" : NULL);
}

/* A length of so many voxels of level 0, along each axis. */
static json_t *transformation(const VolumeShape *shape, const char *type, double voxels) {
    const double length = voxels * (shape->voxel_size_um > 0 ? shape->voxel_size_um : 1);
    return json_pack("{s:s, s:[fff]}", "type", type, type, length * shape->row_step, length, length);
}

/* A mean of n voxels lies (n - 1) / 2 beyond the first of them. */
static json_t *multiscale(const ZarrImage *image, const VolumeShape *shape) {
    json_t *datasets = json_array();
    for (int level = 0; level < image->pyramid->level_count; level++) {
        const double voxels = 1 << level;
        datasets = appended(datasets, json_pack("{s:o, s:[oo]}", "path", json_sprintf("%d", level),
                                                "coordinateTransformations", transformation(shape, "scale", voxels),
                                                transformation(shape, "translation", (voxels - 1) / 2)));
    }
    return json_pack("{s:s, s:s, s:[ooo], s:o}", "name", image->name.text, "type", "mean", "axes", axis(shape, "z"),
                     axis(shape, "y"), axis(shape, "x"), "datasets", datasets);
}

/* `min` and `max` are the ends of a viewer's slider. For floats they leave the range's width to spare on each side. */
static json_t *display(VoxelType type, const double range[2]) {
    const double width = range[1] - range[0], top = type == VOXEL_UINT8 ? UINT8_MAX : UINT16_MAX;
    json_t *window =
        json_pack("{s:f, s:f, s:f, s:f}", "start", range[0], "end", range[1], "min",
                  type == VOXEL_FLOAT32 ? range[0] - width : 0, "max", type == VOXEL_FLOAT32 ? range[1] + width : top);
    return json_pack("{s:[{s:b, s:s, s:o}], s:{s:s}}", "channels", "active", 1, "color", "FFFFFF", "window", window,
                     "rdefs", "model", "greyscale");
}

/* What OME-Zarr has no place for. */
static json_t *own_attributes(const Volume *volume) {
    json_t *range = isnan(volume->range[0]) ? json_null() : json_pack("[ff]", volume->range[0], volume->range[1]);
    return json_pack("{s:s, s:o, s:i, s:i, s:O*}", "units", volume_units_name(volume->units), "range", range,
                     "first_row", volume->shape.first_row, "row_step", volume->shape.row_step, "reconstruction",
                     volume->provenance);
}

char *zarr_describe_image(const ZarrImage *image, const Volume *volume, const double display_range[2]) {
    json_t *ome = json_pack("{s:s, s:[o], s:o}", "version", "0.5", "multiscales", multiscale(image, &volume->shape),
                            "omero", display(volume->type, display_range));
    return to_text(json_pack("{s:i, s:s, s:{s:o, s:o}}", "zarr_format", 3, "node_type", "group", "attributes", "ome",
                             ome, "recon", own_attributes(volume)));
}
