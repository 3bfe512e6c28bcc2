/* The tiff format. It needs no journal: a slice's file gets its name only when whole, and states its clipped voxels. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "volume/formats/tiff_header.h"
#include "volume/store.h"

/* So small that a strip from a card is still in the processor's cache when the kernel copies it to the file.
 * Smaller ones lose more than that gains, waiting their turn in the driver. */
enum { STRIP_BYTES = 1 << 20 };

/* A slice's file is numbered by its detector row. */
static bool writes(const VolumeFormat *format, const VolumeShape *shape, const char *name) {
    const int row = number_in_name(&format->voxel_files, name);
    if (row < 0 || !shape) return row >= 0;
    const int rows = row - shape->first_row;
    return rows >= 0 && rows % shape->row_step == 0 && rows / shape->row_step < shape->slices;
}

static SlicePlace locate(const Store *store, int slice) {
    return (SlicePlace){numbered_name(&store->format->voxel_files, volume_row(&store->volume.shape, slice)),
                        TIFF_HEADER_BYTES};
}

static bool open_store(Store *store, Error *error) {
    (void)error;
    store->largest_file = store->bytes_per_slice = TIFF_HEADER_BYTES + volume_slice_bytes(&store->volume);
    return true;
}

/* Opening a folder makes an NFS client forget which names it has found absent. */
static bool refresh(Store *store, Error *error) {
    (void)error;
    const int handle = openat(store->folder->handle, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (handle >= 0) close(handle);
    return true;
}

static bool check(const Store *store, int slice, int64_t *state, Error *error) {
    TiffHeader found, expected;
    int64_t size;
    if (!folder_peek(store->folder, locate(store, slice).name.text, (Bytes){&found, sizeof found}, &size, error))
        return false;
    *state = size < 0 ? SLICE_MISSING : SLICE_DAMAGED;
    if (size != store->bytes_per_slice) return true;
    const int64_t clipped = min_int64(tiff_clipped(&found), size);
    tiff_slice_header(&store->volume, clipped, &expected);
    if (memcmp(&found, &expected, sizeof found) == 0) *state = clipped;
    return true;
}

static bool prepare(Store *store, int first, int end, Error *error) {
    for (int slice = first; slice < end; slice++)
        if (store->states[slice] == SLICE_DAMAGED &&
            !folder_remove(store->folder, locate(store, slice).name.text, error))
            return false;
    return true;
}

static bool write_slice(const Store *store, Span block, Strips *strips, int64_t clipped, Error *error) {
    TiffHeader header;
    tiff_slice_header(&store->volume, clipped, &header);
    return folder_put_strips(store->folder, locate(store, block.first).name.text, (Bytes){&header, sizeof header},
                             strips, error);
}

static const StoreMethods METHODS = {.writes = writes,
                                     .open = open_store,
                                     .refresh = refresh,
                                     .check = check,
                                     .prepare = prepare,
                                     .write = write_slice,
                                     .locate = locate,
                                     .strip_bytes = STRIP_BYTES};

const VolumeFormat TIFF_SLICES_FORMAT = {
    .name = "tiff", .depth = 1, .takes_shards = true, .voxel_files = {"slice_", 5, ".tif"}, .methods = &METHODS};
