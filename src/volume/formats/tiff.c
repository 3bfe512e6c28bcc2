#include "volume/formats/tiff.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>
#include <unistd.h>

#include "base/io.h"
#include "volume/formats/containers.h"

/* Places in the header. The first directory comes before them. */
enum { RESOLUTION_AT = 504, DESCRIPTION_AT = 512 };
enum { PLAIN_TAG_COUNT = 13, DIRECTORY_BYTES = 288, DIRECTORIES_PER_WRITE = 128 };

#define CLIPPED_KEY "\nclipped_voxels="

typedef struct {
    char *next;
    bool big; /* BigTIFF: counts and offsets have 8 bytes */
} Cursor;

static void put(Cursor *cursor, int64_t value, int bytes) {
    memcpy(cursor->next, &value, (size_t)bytes);
    cursor->next += bytes;
}

static void put_word(Cursor *cursor, int64_t value) {
    put(cursor, value, cursor->big ? 8 : 4);
}

static void put_tag(Cursor *cursor, int tag, TIFFDataType type, int64_t count, int64_t value) {
    put(cursor, tag, 2);
    put(cursor, type, 2);
    put_word(cursor, count);
    put_word(cursor, value);
}

/* Pixels per micrometre as a fraction: the numerator in the low half, the denominator in the high one. */
static int64_t resolution(const Volume *volume) {
    const double size = volume->shape.voxel_size_um > 0 ? volume->shape.voxel_size_um : 1;
    double numerator = 1e9;
    while (numerator > 1 && numerator * size > INT32_MAX) numerator /= 10;
    return llround(numerator) | llround(fmin(fmax(numerator * size, 1), INT32_MAX)) << 32;
}

/* Only the first page has a description. */
static void put_directory(Cursor *cursor, const Volume *volume, int page, int description_bytes, int64_t next) {
    const TIFFDataType offset_type = cursor->big ? TIFF_LONG8 : TIFF_LONG;
    const int64_t slice_bytes = volume_slice_bytes(volume), fraction = cursor->big ? resolution(volume) : RESOLUTION_AT;
    put(cursor, PLAIN_TAG_COUNT + (description_bytes > 0), cursor->big ? 8 : 2);
    put_tag(cursor, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, volume->shape.width);
    put_tag(cursor, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, volume->shape.height);
    put_tag(cursor, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, (int64_t)CHAR_BIT * voxel_bytes(volume->type));
    put_tag(cursor, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE);
    put_tag(cursor, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, PHOTOMETRIC_MINISBLACK);
    if (description_bytes > 0) put_tag(cursor, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description_bytes, DESCRIPTION_AT);
    put_tag(cursor, TIFFTAG_STRIPOFFSETS, offset_type, 1, TIFF_HEADER_BYTES + page * slice_bytes);
    put_tag(cursor, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, 1);
    put_tag(cursor, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, volume->shape.height);
    put_tag(cursor, TIFFTAG_STRIPBYTECOUNTS, offset_type, 1, slice_bytes);
    put_tag(cursor, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, fraction);
    put_tag(cursor, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, fraction);
    put_tag(cursor, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE);
    put_tag(cursor, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, 1,
            volume->type == VOXEL_FLOAT32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    put_word(cursor, next);
}

/* ImageJ's "key=value" lines. cf=0 is its straight-line calibration, value = c0 + c1 level. Returns the size. */
static int describe(const Volume *volume, int pages, int64_t clipped, char *text) {
    const VolumeShape *shape = &volume->shape;
    char *end = text + sprintf(text, "ImageJ=1.11a\nimages=%d", pages);
    if (pages > 1) end += sprintf(end, "\nslices=%d", pages);
    if (shape->voxel_size_um > 0)
        end += sprintf(end, "\nunit=micron\nspacing=%.12g", shape->voxel_size_um * shape->row_step);
    else
        end += sprintf(end, "\nunit=pixel\nspacing=%d", shape->row_step);
    end += sprintf(end, "\nvunit=%s", volume_units_name(volume->units));
    if (!isnan(volume->range[0]))
        end += sprintf(end, "\ncf=0\nc0=%.17g\nc1=%.17g\nrange_low=%.17g\nrange_high=%.17g", volume->range[0],
                       volume_level_step(volume), volume->range[0], volume->range[1]);
    if (volume->type != VOXEL_FLOAT32 && clipped >= 0) end += sprintf(end, CLIPPED_KEY "%lld", (long long)clipped);
    end += sprintf(end, "\n");
    return (int)(end - text) + 1;
}

/* Where the directory of a page after the first lies; for the page after the last, the end of the file. */
static int64_t directory_offset(const Volume *volume, int page) {
    const int64_t voxels_end = TIFF_HEADER_BYTES + volume->shape.slices * volume_slice_bytes(volume);
    return (voxels_end + 7) / 8 * 8 + (int64_t)(page - 1) * DIRECTORY_BYTES;
}

static void make_header(const Volume *volume, int pages, int64_t clipped, bool big, TiffHeader *header) {
    *header = (TiffHeader){0};
    Cursor cursor = {.next = header->bytes, .big = big};
    put(&cursor, TIFF_LITTLEENDIAN, 2);
    put(&cursor, big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (big) put(&cursor, 8, 4); /* the size of an offset */
    put_word(&cursor, big ? sizeof(TIFFHeaderBig) : sizeof(TIFFHeaderClassic));
    const int description_bytes = describe(volume, pages, clipped, header->bytes + DESCRIPTION_AT);
    put_directory(&cursor, volume, 0, description_bytes, pages > 1 ? directory_offset(volume, 1) : 0);
    cursor.next = header->bytes + RESOLUTION_AT;
    put(&cursor, resolution(volume), 8);
}

void tiff_slice_header(const Volume *volume, int64_t clipped, TiffHeader *header) {
    make_header(volume, 1, clipped, TIFF_HEADER_BYTES + volume_slice_bytes(volume) > UINT32_MAX, header);
}

/* The count that a slice's header states, or 0. */
static int64_t stated_clipped(const TiffHeader *header) {
    if (header->bytes[TIFF_HEADER_BYTES - 1] != '\0') return 0;
    const char *line = strstr(header->bytes + DESCRIPTION_AT, CLIPPED_KEY);
    return line ? max_int64(strtoll(line + strlen(CLIPPED_KEY), NULL, 10), 0) : 0;
}

/* A stack is BigTIFF: the header, all slices, then the directories of the pages after the first. */
static bool lay_out_stack(const Volume *volume, HeaderEncoding encoding, int slices, ContainerLayout *layout,
                          Error *error) {
    (void)encoding;
    TiffHeader *header = allocate(1, sizeof *header, error);
    if (header) make_header(volume, slices, -1, true, header);
    *layout = (ContainerLayout){.header = {header, sizeof *header}, .file_bytes = directory_offset(volume, slices)};
    return header != NULL;
}

static bool write_stack_directories(const Volume *volume, int file) {
    const int pages = volume->shape.slices;
    for (int first = 1; first < pages; first += DIRECTORIES_PER_WRITE) {
        char directories[DIRECTORIES_PER_WRITE][DIRECTORY_BYTES] = {0};
        const int count = min_int(DIRECTORIES_PER_WRITE, pages - first);
        for (int page = first; page < first + count; page++)
            put_directory(&(Cursor){.next = directories[page - first], .big = true}, volume, page, 0,
                          page + 1 < pages ? directory_offset(volume, page + 1) : 0);
        if (!write_at(file, directories, (int64_t)count * DIRECTORY_BYTES, directory_offset(volume, first)))
            return false;
    }
    return true;
}

static const ContainerFormat STACK = {
    .most_files = 1, .lay_out = lay_out_stack, .write_trailer = write_stack_directories};

const VolumeFormat TIFF_STACK_FORMAT = {.name = "tiff-stack",
                                        .depth = 1,
                                        .voxel_files = {"volume", 0, ".tif"},
                                        .methods = &CONTAINER_METHODS,
                                        .container = &STACK};

/* A slice's file is numbered by its detector row. Such files need no journal: each gets its name only when whole. */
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
    const int64_t clipped = min_int64(stated_clipped(&found), size);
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

static const StoreMethods SLICE_METHODS = {.writes = writes,
                                           .open = open_store,
                                           .refresh = refresh,
                                           .check = check,
                                           .prepare = prepare,
                                           .write = write_slice,
                                           .locate = locate,
                                           .strip_bytes = STRIP_BYTES};

const VolumeFormat TIFF_SLICES_FORMAT = {
    .name = "tiff", .depth = 1, .takes_shards = true, .voxel_files = {"slice_", 5, ".tif"}, .methods = &SLICE_METHODS};
