/* EDF as an image format: a text header in braces, then raw pixels, any number of times. gzip may wrap it all. */
#include <string.h>

#include "base/stop.h"
#include "scan/formats/edf/header.h"

enum { HEADER_BLOCK = 512, LONGEST_HEADER = 128 << 10, LONGEST_PADDING = 4095 };

#define BLANKS " \t\r\n"

typedef struct {
    ImageFile *file;
    GzipReader *gzip; /* NULL for a plain file */
    int64_t offset;   /* of the next header */
    char text[LONGEST_HEADER + 1];
} Indexing;

static bool has_signature(const char start[SIGNATURE_BYTES]) {
    int at = 0;
    while (at + 1 < SIGNATURE_BYTES && start[at] && strchr(BLANKS, start[at])) at++;
    return start[at] == '{';
}

/* Appends to the `*length` bytes of text, unless the file ends there. Zero bytes pad headers, and become blanks. */
static bool read_more(Indexing *indexing, int64_t *length, Error *error) {
    const InputFile *file = &indexing->file->file;
    const int64_t offset = indexing->offset + *length;
    char *block = indexing->text + *length;
    int64_t bytes = min_int64(max_int64(*length, HEADER_BLOCK), LONGEST_HEADER - *length);
    if (!indexing->gzip) bytes = max_int64(min_int64(bytes, file->size - offset), 0);
    if (indexing->gzip ? !gzip_read_some(indexing->gzip, block, &bytes, offset, error)
                       : !input_file_read(file, file->descriptor, block, bytes, offset, error))
        return false;
    for (int64_t i = 0; i < bytes; i++)
        if (!block[i]) block[i] = ' ';
    block[bytes] = '\0';
    *length += bytes;
    return true;
}

/* The brace that ends its line. */
static char *find_end(char *text) {
    char *brace = strchr(text, '}');
    while (brace && brace[1 + (brace[1] == '\r')] != '\n') brace = strchr(brace + 1, '}');
    return brace;
}

/* Gives what the braces of the next header enclose, and moves past them; NULL if only blanks follow the last image. */
static bool read_header(Indexing *indexing, char **items, Error *error) {
    const ImageFile *file = indexing->file;
    char *start = NULL, *end = NULL;
    int64_t length = 0;
    for (int64_t before = -1; !end && length > before;) {
        before = length;
        if (!read_more(indexing, &length, error)) return false;
        start = indexing->text + strspn(indexing->text, BLANKS);
        if (*start && *start != '{') break;
        end = find_end(start);
    }
    *items = end ? start + 1 : NULL;
    if (end) {
        *end = '\0';
        indexing->offset += end - indexing->text + (end[1] == '\r' ? 3 : 2);
    }
    if (end || (!*start && length < LONGEST_HEADER && file->image_count > 0)) return true;
    return FAIL(error, STATUS_INPUT, "%s is truncated or damaged: %s at byte %lld" DAMAGE_REMEDY, file->file.path,
                *start == '{' ? "there is no end to the EDF header" : "there is no EDF header",
                (long long)indexing->offset);
}

static bool add_images(Indexing *indexing, const EdfHeader *header, bool alone, Error *error) {
    ImageFile *file = indexing->file;
    if (!image_file_check_shape(file, header->frames, header->lines, header->columns, error)) return false;
    Image image = {.number = file->image_count,
                   .lines = (int)header->lines,
                   .columns = (int)header->columns,
                   .number_type = header->number_type,
                   .bits = 8 * header->number_type.bytes,
                   .offset = indexing->offset,
                   .bytes = header->lines * header->columns * header->number_type.bytes};
    const int64_t bytes = header->frames * image.bytes, stored = header->stored_bytes ? header->stored_bytes : bytes;
    if (stored < bytes || stored - bytes > LONGEST_PADDING)
        return FAIL(error, STATUS_INPUT,
                    "%s: its EDF header gives a Size of %lld bytes to %lld x %d x %d pixels of %s" DAMAGE_REMEDY,
                    file->file.path, (long long)stored, (long long)header->frames, image.lines, image.columns,
                    number_type_name(image.number_type));
    indexing->offset += stored;
    /* In a series, a gzip file that ends with its first image need not be inflated until it is read. */
    if (indexing->gzip && !alone && file->image_count == 0 && header->frames == 1 &&
        gzip_states_length(&file->file, indexing->offset))
        file->gzip.content_bytes = indexing->offset;
    else if (indexing->gzip ? !gzip_read(indexing->gzip, &(char){0}, 1, image.offset + bytes - 1, error)
                            : !input_file_holds(&file->file, (uint64_t)image.offset, (uint64_t)bytes, error))
        return false;
    double *angles = heap_allocate(&file->heap, ROTATION_MOTORS, sizeof *angles, error);
    if (!angles) return false;
    image.angles_deg = memcpy(angles, header->angles_deg, sizeof header->angles_deg);
    return image_file_add(file, &image, (int)header->frames, error);
}

static bool add_all(Indexing *indexing, bool alone, Error *error) {
    const ImageFile *file = indexing->file;
    while (file->gzip.content_bytes == 0 || file->gzip.verified) {
        char *items = NULL;
        EdfHeader header;
        if (!keep_running(error) || !read_header(indexing, &items, error)) return false;
        if (!items) break;
        if (!edf_header_parse(items, &header, error)) {
            error_prefix(error, file->image_count ? "%s, frame %d" : "%s", file->file.path, file->image_count);
            return false;
        }
        if (!add_images(indexing, &header, alone, error)) return false;
    }
    return true;
}

static bool index_file(ImageFile *file, bool alone, Error *error) {
    Indexing indexing = {.file = file};
    const bool wrapped = is_gzip(&file->file);
    if (wrapped) indexing.gzip = gzip_open_to_index(&file->file, &file->gzip, error);
    const bool ok = (!wrapped || indexing.gzip) && add_all(&indexing, alone, error);
    gzip_close(indexing.gzip);
    return ok;
}

const ImageFormat EDF_IMAGE_FORMAT = {.name = "EDF",
                                      .extensions = (const char *const[]){".edf", ".edf.gz", NULL},
                                      .motors = EDF_MOTORS,
                                      .has_signature = has_signature,
                                      .index = index_file};
