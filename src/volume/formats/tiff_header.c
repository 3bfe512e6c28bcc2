#include "volume/formats/tiff_header.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>

#include "base/io.h"

/* Places in the header. The first directory comes before them. */
enum { RESOLUTION_AT = 504, DESCRIPTION_AT = 512 };
enum { PLAIN_TAG_COUNT = 13, DIRECTORY_BYTES = 288, DIRECTORIES_PER_WRITE = 128 };

#define CLIPPED_KEY "\nclipped_voxels="

typedef struct {
    char *next;
    bool big; /* BigTIFF: counts and offsets have 8 bytes */
} Writer;

static void put(Writer *writer, int64_t value, int bytes) {
    memcpy(writer->next, &value, (size_t)bytes);
    writer->next += bytes;
}

static void put_word(Writer *writer, int64_t value) {
    put(writer, value, writer->big ? 8 : 4);
}

static void put_tag(Writer *writer, int tag, TIFFDataType type, int64_t count, int64_t value) {
    put(writer, tag, 2);
    put(writer, type, 2);
    put_word(writer, count);
    put_word(writer, value);
}

/* Pixels per micrometre as a fraction: the numerator in the low half, the denominator in the high one. */
static int64_t resolution(const Volume *volume) {
    const double size = volume->shape.voxel_size_um > 0 ? volume->shape.voxel_size_um : 1;
    double numerator = 1e9;
    while (numerator > 1 && numerator * size > INT32_MAX) numerator /= 10;
    return llround(numerator) | llround(fmin(fmax(numerator * size, 1), INT32_MAX)) << 32;
}

/* Only the first page has a description. */
static void put_directory(Writer *writer, const Volume *volume, int page, int description_bytes, int64_t next) {
    const TIFFDataType offset_type = writer->big ? TIFF_LONG8 : TIFF_LONG;
    const int64_t slice_bytes = volume_slice_bytes(volume), fraction = writer->big ? resolution(volume) : RESOLUTION_AT;
    put(writer, PLAIN_TAG_COUNT + (description_bytes > 0), writer->big ? 8 : 2);
    put_tag(writer, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, volume->shape.width);
    put_tag(writer, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, volume->shape.height);
    put_tag(writer, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, (int64_t)CHAR_BIT * voxel_bytes(volume->type));
    put_tag(writer, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE);
    put_tag(writer, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, PHOTOMETRIC_MINISBLACK);
    if (description_bytes > 0) put_tag(writer, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description_bytes, DESCRIPTION_AT);
    put_tag(writer, TIFFTAG_STRIPOFFSETS, offset_type, 1, TIFF_HEADER_BYTES + page * slice_bytes);
    put_tag(writer, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, 1);
    put_tag(writer, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, volume->shape.height);
    put_tag(writer, TIFFTAG_STRIPBYTECOUNTS, offset_type, 1, slice_bytes);
    put_tag(writer, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, fraction);
    put_tag(writer, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, fraction);
    put_tag(writer, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE);
    put_tag(writer, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, 1,
            volume->type == VOXEL_FLOAT32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    put_word(writer, next);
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
    Writer writer = {header->bytes, big};
    put(&writer, TIFF_LITTLEENDIAN, 2);
    put(&writer, big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (big) put(&writer, 8, 4); /* the size of an offset */
    put_word(&writer, big ? sizeof(TIFFHeaderBig) : sizeof(TIFFHeaderClassic));
    const int description_bytes = describe(volume, pages, clipped, header->bytes + DESCRIPTION_AT);
    put_directory(&writer, volume, 0, description_bytes, pages > 1 ? directory_offset(volume, 1) : 0);
    writer.next = header->bytes + RESOLUTION_AT;
    put(&writer, resolution(volume), 8);
}

void tiff_slice_header(const Volume *volume, int64_t clipped, TiffHeader *header) {
    make_header(volume, 1, clipped, TIFF_HEADER_BYTES + volume_slice_bytes(volume) > UINT32_MAX, header);
}

int64_t tiff_clipped(const TiffHeader *header) {
    if (header->bytes[TIFF_HEADER_BYTES - 1] != '\0') return 0;
    const char *line = strstr(header->bytes + DESCRIPTION_AT, CLIPPED_KEY);
    return line ? max_int64(strtoll(line + strlen(CLIPPED_KEY), NULL, 10), 0) : 0;
}

void tiff_stack_header(const Volume *volume, TiffHeader *header) {
    make_header(volume, volume->shape.slices, -1, true, header);
}

int64_t tiff_stack_bytes(const Volume *volume) {
    return directory_offset(volume, volume->shape.slices);
}

bool tiff_write_stack_directories(const Volume *volume, int file) {
    const int pages = volume->shape.slices;
    for (int first = 1; first < pages; first += DIRECTORIES_PER_WRITE) {
        char directories[DIRECTORIES_PER_WRITE][DIRECTORY_BYTES] = {0};
        const int count = min_int(DIRECTORIES_PER_WRITE, pages - first);
        for (int page = first; page < first + count; page++)
            put_directory(&(Writer){directories[page - first], true}, volume, page, 0,
                          page + 1 < pages ? directory_offset(volume, page + 1) : 0);
        if (!write_at(file, directories, (int64_t)count * DIRECTORY_BYTES, directory_offset(volume, first)))
            return false;
    }
    return true;
}
