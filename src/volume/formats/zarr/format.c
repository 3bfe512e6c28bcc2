/* The zarr format: an OME-Zarr image. A block is whole when all its shards are, each of which gets its name only when
 * whole, so there is no journal. A reader takes a missing shard for zeros. So the zarr.json files, without which
 * nothing opens, are there only while every block is whole. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "volume/formats/zarr/metadata.h"
#include "volume/store.h"
#include "volume/subfolders.h"

/* With 32, a slab on a GPU gives about as many files as it has slices, which keeps every writer busy. */
enum { LEAST_DEPTH = 32, FOLDER_BYTES = 4096 };

/* In place of a level's number. */
enum { WHOLE_IMAGE = -1 };

static FileName image_name(const VolumeFormat *format) {
    return numbered_name(&format->voxel_files, 0);
}

static ZarrImage image_of(const Store *store) {
    return (ZarrImage){.folder = store->folder,
                       .name = image_name(store->format),
                       .pyramid = &store->layout.pyramid,
                       .type = store->volume.type,
                       .compressed = store->volume.compressed};
}

static FileName metadata_name(const ZarrImage *image, int level) {
    FileName name;
    if (level == WHOLE_IMAGE)
        snprintf(name.text, sizeof name.text, "%.200s/zarr.json", image->name.text);
    else
        snprintf(name.text, sizeof name.text, "%.200s/%d/zarr.json", image->name.text, level);
    return name;
}

/* A shard lies in IMAGE/LEVEL/c/BLOCK/ROW. */
enum { AT_LEVEL, AT_LETTER, AT_BLOCK, AT_ROW, PATH_STEPS };

/* Follows a name down that path as far as it goes, and notes the numbers on the way. Returns the rest of the name, or
 * NULL if it does not begin with the image's. */
static const char *follow_path(const VolumeFormat *format, const char *name, long numbers[PATH_STEPS]) {
    const FileName image = image_name(format);
    if (strncmp(name, image.text, strlen(image.text)) != 0) return NULL;
    name += strlen(image.text);
    for (int step = 0; step < PATH_STEPS && name[0] == '/'; step++) {
        const size_t length = step == AT_LETTER ? name[1] == 'c' : strspn(name + 1, "0123456789");
        if (length == 0) break;
        numbers[step] = strtol(name + 1, NULL, 10);
        name += 1 + length;
    }
    return name;
}

static bool makes_folder(const char *name, const void *format) {
    long numbers[PATH_STEPS];
    const char *rest = follow_path(format, name, numbers);
    return rest && !rest[0];
}

/* A new run claims the image's folder as a whole. Once it has a shape it owns just its files, and others may be added.
 */
static bool writes(const VolumeFormat *format, const VolumeShape *shape, const char *name) {
    if (!shape) return strcmp(name, image_name(format).text) == 0;
    long at[PATH_STEPS] = {WHOLE_IMAGE};
    if (!follow_path(format, name, at)) return false;
    const Pyramid pyramid = pyramid_lay_out(shape->slices, shape->height, shape->width, LEAST_DEPTH);
    const ZarrImage image = {.name = image_name(format), .pyramid = &pyramid};
    if (at[AT_LEVEL] >= pyramid.level_count) return false;
    const int level = (int)at[AT_LEVEL], depth = pyramid.levels[0].chunk_depth;
    if (name_is_whole_or_partial(name, metadata_name(&image, level).text)) return true;
    if (level == WHOLE_IMAGE || at[AT_BLOCK] >= divide_up(shape->slices, depth) ||
        at[AT_ROW] >= chunks_down(&pyramid.levels[level]))
        return false;
    const ChunkRow row = {pyramid_block(&pyramid, (int)at[AT_BLOCK] * depth), level, (int)at[AT_ROW]};
    return name_is_whole_or_partial(name, shard_name(&image, row).text);
}

static void lay_out_chunks(const Volume *volume, BlockLayout *layout) {
    const VolumeShape *shape = &volume->shape;
    layout->pyramid = pyramid_lay_out(shape->slices, shape->height, shape->width, LEAST_DEPTH);
    layout->depth = layout->pyramid.levels[0].chunk_depth;
    layout->working_bytes = shard_working_bytes(
        &(ZarrImage){.pyramid = &layout->pyramid, .type = volume->type, .compressed = volume->compressed});
}

/* How well the voxels compress is not known, so space is counted as if they did not. */
static bool open_store(Store *store, Error *error) {
    (void)error;
    const ZarrImage image = image_of(store);
    const int slices = store->volume.shape.slices;
    int64_t block_bytes = 0;
    for (int level = 0; level < image.pyramid->level_count; level++) {
        const int64_t file_bytes = shard_most_bytes(&image, level);
        block_bytes += chunks_down(&image.pyramid->levels[level]) * (file_bytes + FOLDER_BYTES);
        store->largest_file = max_int64(store->largest_file, file_bytes);
    }
    store->bytes_per_slice = divide_up(slices, store->layout.depth) * block_bytes / slices + 1;
    return true;
}

static SlicePlace locate(const Store *store, int slice) {
    const ZarrImage image = image_of(store);
    return (SlicePlace){.name = shard_name(&image, (ChunkRow){.block = pyramid_block(image.pyramid, slice)})};
}

static bool check(const Store *store, int slice, int64_t *state, Error *error) {
    const ZarrImage image = image_of(store);
    for (int number = 0; number < image.pyramid->row_count; number++) {
        const ChunkRow row = pyramid_row(image.pyramid, pyramid_block(image.pyramid, slice), number);
        if (!shard_check(&image, row, state, error)) return false;
        if (*state == SLICE_MISSING) {
            subfolder_refresh(store->folder, shard_name(&image, row).text);
            if (!shard_check(&image, row, state, error)) return false;
        }
        if (*state < 0) break;
    }
    return true;
}

/* What is left of a block goes first, so that no block is ever made of the files of two attempts. */
static bool prepare(Store *store, int first, int end, Error *error) {
    const ZarrImage image = image_of(store);
    if (!folder_has(store->folder, image.name.text)) return true;
    for (int slice = first; slice < end; slice += store->layout.depth)
        for (int number = 0; !store_has(store, slice) && number < image.pyramid->row_count; number++) {
            const ChunkRow row = pyramid_row(image.pyramid, pyramid_block(image.pyramid, slice), number);
            if (!subfolder_remove(store->folder, shard_name(&image, row).text, error)) return false;
        }
    return true;
}

static bool write_chunks(const Store *store, ChunkRow row, Strips *strips, int64_t clipped, Error *error) {
    const ZarrImage image = image_of(store);
    return shard_write(&image, row, strips, clipped, error);
}

static bool read_chunk(const Store *store, ChunkRow row, int column, void *voxels, Error *error) {
    const ZarrImage image = image_of(store);
    return shard_read_chunk(&image, row, column, voxels, error);
}

/* Takes over `text`. A file that has it already is left alone. */
static bool put_metadata(const ZarrImage *image, int level, char *text, Error *error) {
    const FileName name = metadata_name(image, level);
    if (!text)
        return FAIL(error, STATUS_FAILED, "not enough memory for %s/%s; lower run.host_memory", image->folder->path,
                    name.text);
    Strips wanted = strips_of_whole(text, (int64_t)strlen(text));
    Bytes found;
    bool ok = folder_read(image->folder, name.text, &found, error);
    if (ok && (found.size != wanted.current.bytes || strcmp(found.data, text) != 0))
        ok = subfolder_put(image->folder, name.text, &wanted, error);
    free(found.data);
    free(text);
    return ok;
}

/* The image's own file comes last, and goes first. */
static bool seal(Store *store, Error *error) {
    const ZarrImage image = image_of(store);
    for (int level = 0; level < image.pyramid->level_count; level++)
        if (!put_metadata(&image, level, zarr_describe_level(&image, level), error)) return false;
    return put_metadata(&image, WHOLE_IMAGE, zarr_describe_image(&image, &store->volume, store->display_range), error);
}

static bool unseal(const Store *store, Error *error) {
    const ZarrImage image = image_of(store);
    for (int level = WHOLE_IMAGE; level < image.pyramid->level_count; level++)
        if (!subfolder_remove(store->folder, metadata_name(&image, level).text, error)) return false;
    return true;
}

static const StoreMethods METHODS = {.writes = writes,
                                     .makes_folder = makes_folder,
                                     .open = open_store,
                                     .check = check,
                                     .prepare = prepare,
                                     .seal = seal,
                                     .unseal = unseal,
                                     .locate = locate,
                                     .strip_bytes = STRIP_BYTES,
                                     .lay_out_chunks = lay_out_chunks,
                                     .write_chunks = write_chunks,
                                     .read_chunk = read_chunk};

const VolumeFormat ZARR_FORMAT = {.name = "zarr",
                                  .depth = LEAST_DEPTH,
                                  .takes_shards = true,
                                  .voxel_files = {"volume", 0, ".ome.zarr"},
                                  .methods = &METHODS};
