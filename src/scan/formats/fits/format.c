/* FITS as an image format. cfitsio reads the headers. Pixels are plain lines, unless they are scaled, may be marked
 * as undefined, or lie in compressed tiles: cfitsio then reads those too. Rows count in the order of storage. */
#include <fitsio.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>

#include "base/io.h"
#include "base/stop.h"
#include "scan/formats/images/image_file.h"

enum { CARD_BYTES = 80, MAX_AXES = 9, BAND_BYTES = 256 << 10, LIBRARY_BYTES = 256 << 10 /* of an open file */ };

/* One or more images: a header and its data. */
typedef struct {
    int number; /* from 1 */
    int first_image;
    int band_lines; /* that are decoded at once */
} Unit;

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER; /* taken if cfitsio was built without threads */

static bool has_signature(const char start[SIGNATURE_BYTES]) {
    return memcmp(start, "SIMPLE  =", 9) == 0;
}

static void start_library(void) {
    fits_init_cfitsio();
}

/* By its descriptor, so that cfitsio reads the very file that is watched for changes, and makes nothing of its name.
 * close_fits() follows in any case. */
static fitsfile *open_fits(int descriptor, int *status) {
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_library);
    if (!fits_is_reentrant()) pthread_mutex_lock(&library_lock);
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
    fitsfile *fits = NULL;
    fits_open_diskfile(&fits, name, READONLY, status);
    return fits;
}

static void close_fits(fitsfile *fits) {
    if (fits) fits_close_file(fits, &(int){0});
    if (!fits_is_reentrant()) pthread_mutex_unlock(&library_lock);
}

static bool check_status(const InputFile *file, int status, Error *error) {
    if (status == 0) return true;
    char cause[FLEN_STATUS];
    fits_get_errstatus(status, cause);
    if (status == FILE_NOT_OPENED || status == TOO_MANY_FILES || status == MEMORY_ALLOCATION)
        return FAIL(error, STATUS_FAILED, "cannot read %s: %s; raise `ulimit -n`, or lower run.threads", file->path,
                    cause);
    return FAIL(error, STATUS_INPUT, "%s is truncated or damaged: %s" DAMAGE_REMEDY, file->path, cause);
}

/* Leaves `value` as it is where the card is absent. Other cards are never parsed, so they may be malformed. */
static bool read_number(fitsfile *fits, const InputFile *file, const char *key, double *value, Error *error) {
    int status = 0;
    double stated = 0;
    if (fits_read_key(fits, TDOUBLE, key, &stated, NULL, &status) == 0) *value = stated;
    return status == 0 || status == KEY_NO_EXIST ||
           FAIL(error, STATUS_INPUT, "%s has a %s card that holds no number" DAMAGE_REMEDY, file->path, key);
}

/* A value is BZERO + BSCALE * stored. With half the range as BZERO, that only turns signed into unsigned, or for bytes
 * the reverse. Any other scaling makes floats. */
static bool read_number_type(fitsfile *fits, const InputFile *file, int bitpix, Image *image, bool *plain,
                             Error *error) {
    double zero = 0, scale = 1, blank = NAN;
    if (!read_number(fits, file, "BZERO", &zero, error) || !read_number(fits, file, "BSCALE", &scale, error) ||
        (bitpix > 0 && !read_number(fits, file, "BLANK", &blank, error)))
        return false;
    const bool biased = bitpix > 0 && zero == (bitpix == 8 ? -128 : ldexp(1, bitpix - 1));
    const NumberKind integer = (bitpix == 8) == biased ? NUMBER_SIGNED : NUMBER_UNSIGNED;
    *plain = scale == 1 && (zero == 0 || biased) && isnan(blank);
    image->bits = abs(bitpix);
    image->number_type = !*plain ? number_type_of_pixel(PIXEL_FLOAT32)
                                 : (NumberType){.kind = bitpix < 0 ? NUMBER_FLOAT : integer,
                                                .bytes = image->bits / 8,
                                                .swapped = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__,
                                                .biased = biased};
    return true;
}

static bool is_bottom_up(fitsfile *fits) {
    char order[FLEN_VALUE];
    return fits_read_key(fits, TSTRING, "ROWORDER", order, NULL, &(int){0}) == 0 && strcasecmp(order, "BOTTOM-UP") == 0;
}

static bool check_axes(const ImageFile *file, int axes, const LONGLONG sizes[MAX_AXES], Error *error) {
    for (int axis = 3; axis < axes; axis++)
        if (axis >= MAX_AXES || sizes[axis] != 1)
            return FAIL(error, STATUS_INPUT, "%s has %d dimensions; save it with two or three", file->file.path, axes);
    return image_file_check_shape(file, sizes[2], sizes[1], sizes[0], error);
}

/* Of an image that cfitsio decodes. It holds a tile twice, as numbers of up to 8 bytes. */
static bool plan_decoding(ImageFile *file, fitsfile *fits, bool tiled, Image *image, Error *error) {
    double tile[3] = {image->columns, 1, 1};
    Unit *unit = heap_allocate(&file->heap, 1, sizeof *unit, error);
    if (!unit) return false;
    for (int axis = 0; tiled && axis < 3; axis++)
        if (!read_number(fits, &file->file, (const char *[]){"ZTILE1", "ZTILE2", "ZTILE3"}[axis], &tile[axis], error))
            return false;
    const double tile_bytes = 8 * tile[0] * tile[1] * tile[2];
    if (!(tile_bytes <= UINT32_MAX))
        return FAIL(error, STATUS_INPUT, "%s claims tiles beyond the limit of 4 GiB" DAMAGE_REMEDY, file->file.path);
    const int line_bytes = image->columns * (int)sizeof(float);
    image->block_lines = clamp_int((int)tile[1], 1, image->lines);
    *unit = (Unit){.first_image = image->number,
                   .band_lines = min_int(round_up(BAND_BYTES / line_bytes, image->block_lines), image->lines)};
    fits_get_hdu_num(fits, &unit->number);
    image->decoding_bytes = LIBRARY_BYTES + 2 * (int64_t)tile_bytes + (int64_t)unit->band_lines * line_bytes;
    image->details = unit;
    return true;
}

/* Adds the images of the current header, if it has any. `*end` gets the offset of the next. */
static bool add_unit(ImageFile *file, fitsfile *fits, LONGLONG *end, Error *error) {
    int status = 0, kind = 0, bitpix = 0, axes = 0;
    LONGLONG sizes[MAX_AXES] = {1, 1, 1}, start = 0;
    fits_get_hduaddrll(fits, NULL, &start, end, &status);
    fits_get_hdu_type(fits, &kind, &status);
    if (kind == IMAGE_HDU) fits_get_img_paramll(fits, MAX_AXES, &bitpix, &axes, sizes, &status);
    if (!check_status(&file->file, status, error)) return false;
    if (axes < 2) return true;
    Image image = {.number = file->image_count, .lines = (int)sizes[1], .columns = (int)sizes[0], .offset = start};
    bool plain = false;
    if (!check_axes(file, axes, sizes, error) || !read_number_type(fits, &file->file, bitpix, &image, &plain, error))
        return false;
    if (is_bottom_up(fits)) image.bottom_up = "the card ROWORDER = 'BOTTOM-UP'";
    const bool tiled = fits_is_compressed_image(fits, &status);
    /* Compressed frames share the stored bytes evenly, which matters only to the fingerprint. */
    image.bytes = tiled ? (*end - start) / sizes[2] : sizes[0] * sizes[1] * (image.bits / 8);
    return input_file_holds(&file->file, (uint64_t)start, (uint64_t)(image.bytes * sizes[2]), error) &&
           ((plain && !tiled) || plan_decoding(file, fits, tiled, &image, error)) &&
           image_file_add(file, &image, (int)sizes[2], error);
}

/* Anything but padding after the data must be a header. */
static bool has_more(const InputFile *file, int64_t offset) {
    uint8_t first = 0;
    return offset < file->size && read_at(file->descriptor, &first, 1, offset) && first > ' ';
}

/* cfitsio divides by these sizes of a compressed image as soon as it comes to its header. Its decoders other than
 * Rice's and gzip's write past their buffers on a damaged file. */
static bool check_compression(const InputFile *file, int64_t offset, Error *error) {
    char card[FLEN_CARD] = "";
    for (; read_at(file->descriptor, card, CARD_BYTES, offset) && strncmp(card, "END ", 4) != 0; offset += CARD_BYTES) {
        const bool is_size = (strncmp(card, "ZTILE", 5) == 0 || strncmp(card, "ZNAXIS", 6) == 0) && card[8] == '=';
        if (is_size && !(strtod(card + 9, NULL) >= 1))
            return FAIL(error, STATUS_INPUT, "%s claims empty tiles" DAMAGE_REMEDY, file->path);
        if (strncmp(card, "ZCMPTYPE", 8) == 0 && (strstr(card, "'HCOMPRESS") || strstr(card, "'PLIO")))
            return FAIL(error, STATUS_INPUT, "%s is compressed with HCOMPRESS or PLIO; unpack it with funpack",
                        file->path);
    }
    return true;
}

static bool index_file(ImageFile *file, bool alone, Error *error) {
    (void)alone;
    char start[SIGNATURE_BYTES];
    /* cfitsio would unpack a wrapped file in memory, whatever its size. */
    if (!read_at(file->file.descriptor, start, sizeof start, 0) || !has_signature(start))
        return FAIL(error, STATUS_INPUT,
                    "%s is truncated, or does not start with a FITS header; if it is packed, unpack it",
                    file->file.path);
    int status = 0;
    LONGLONG end = 0;
    fitsfile *fits = open_fits(file->file.descriptor, &status);
    bool ok = check_status(&file->file, status, error) && add_unit(file, fits, &end, error);
    while (ok && has_more(&file->file, end))
        ok = keep_running(error) && check_compression(&file->file, end, error) &&
             check_status(&file->file, fits_movrel_hdu(fits, 1, NULL, &status), error) &&
             add_unit(file, fits, &end, error);
    close_fits(fits);
    return ok && (file->image_count > 0 ||
                  FAIL(error, STATUS_INPUT, "%s holds no image, or is truncated; check the path", file->file.path));
}

static bool decode(const Image *image, int descriptor, const StackRead *read, Decoder *decoder, Error *error) {
    static const int library_types[] = {[PIXEL_UINT8] = TBYTE, [PIXEL_UINT16] = TUSHORT, [PIXEL_FLOAT32] = TFLOAT};
    const Unit *unit = image->details;
    const PixelType type = number_type_to_pixel(image->number_type);
    if (!buffer_reserve(&decoder->data, (int64_t)unit->band_lines * image->columns * pixel_bytes(type), error))
        return false;
    DecodedBlock block = {.numbers = decoder->data.bytes,
                          .number_type = number_type_of_pixel(type),
                          .first_plane = read->planes.picks[0].index,
                          .columns = image->columns};
    StackRead part = *read;
    int status = 0;
    fitsfile *fits = open_fits(descriptor, &status);
    if (status == 0) fits_movabs_hdu(fits, unit->number, NULL, &status);
    for (int l = 0; status == 0 && l < read->lines.count; l += part.lines.count) {
        part.lines = picks_in_block(&read->lines, l, unit->band_lines);
        block.first_line = part.lines.picks[0].index;
        block.lines = part.lines.picks[part.lines.count - 1].index + 1 - block.first_line;
        LONGLONG first[MAX_AXES] = {1, block.first_line + 1, image->number - unit->first_image + 1, 1, 1, 1, 1, 1, 1};
        fits_read_pixll(fits, library_types[type], first, (LONGLONG)block.lines * block.columns,
                        type == PIXEL_FLOAT32 ? &(float){NAN} : NULL, decoder->data.bytes, &(int){0}, &status);
        if (status == 0) block_deliver(&block, &part);
    }
    close_fits(fits);
    return check_status(&image->file->file, status, error);
}

static void describe(Stack *stack, const ImageFile *files, int file_count) {
    (void)file_count;
    stack_describe(stack, "%s, rows as stored", files->images->decoding_bytes ? ", through cfitsio" : "");
}

const ImageFormat FITS_IMAGE_FORMAT = {.name = "FITS",
                                       .extensions = (const char *const[]){".fits", ".fit", ".fts", ".fits.fz", NULL},
                                       .dark_word = "dc",
                                       .has_signature = has_signature,
                                       .index = index_file,
                                       .decode = decode,
                                       .describe = describe};
