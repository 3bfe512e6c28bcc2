#include "scan/formats/images/image_file.h"

#include <string.h>
#include <strings.h>

#include "base/growing.h"
#include "base/io.h"

extern const ImageFormat TIFF_IMAGE_FORMAT, EDF_IMAGE_FORMAT, FITS_IMAGE_FORMAT;

static const ImageFormat *const FORMATS[] = {&TIFF_IMAGE_FORMAT, &EDF_IMAGE_FORMAT, &FITS_IMAGE_FORMAT};

const ImageFormat *image_format_at(int index) {
    return index < COUNT_OF(FORMATS) ? FORMATS[index] : NULL;
}

static const ImageFormat *split_name(const char *path, size_t *stem) {
    const size_t length = strlen(path);
    for (int i = 0; i < COUNT_OF(FORMATS); i++)
        for (const char *const *extension = FORMATS[i]->extensions; *extension; extension++) {
            *stem = length - strlen(*extension);
            if (strlen(*extension) <= length && strcasecmp(path + *stem, *extension) == 0) return FORMATS[i];
        }
    *stem = length;
    return NULL;
}

const ImageFormat *image_format_of_name(const char *path) {
    return split_name(path, &(size_t){0});
}

size_t image_stem_length(const char *path) {
    size_t stem = 0;
    split_name(path, &stem);
    return stem;
}

static const ImageFormat *find_format(const InputFile *file) {
    const ImageFormat *format = image_format_of_name(file->path);
    char start[SIGNATURE_BYTES] = {0};
    if (format || !read_at(file->descriptor, start, min_int64(sizeof start, file->size), 0)) return format;
    for (int i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i]->has_signature(start)) return FORMATS[i];
    return NULL;
}

bool is_other_than_images(const char *path) {
    Error ignored;
    InputFile file;
    const bool other = input_file_open(&file, path, &ignored) && !find_format(&file);
    input_file_close(&file);
    return other;
}

bool image_file_open(ImageFile *file, const char *path, bool alone, Error *error) {
    if (!input_file_open(&file->file, path, error)) return false;
    file->format = find_format(&file->file);
    const bool ok = file->format
                        ? file->format->index(file, alone, error)
                        : FAIL(error, STATUS_INPUT, "%s is not a TIFF, EDF or FITS file; check the path", path);
    if (!alone) input_file_drop_descriptor(&file->file);
    return ok;
}

void image_file_release(ImageFile *file) {
    gzip_index_release(&file->gzip);
    heap_free(&file->heap);
    free(file->images);
    input_file_close(&file->file);
}

int count_images(const char *path) {
    ImageFile file = {0};
    Error ignored;
    const int count = image_file_open(&file, path, false, &ignored) ? file.image_count : 0;
    image_file_release(&file);
    return count;
}

bool image_file_check_shape(const ImageFile *file, int64_t frames, int64_t lines, int64_t columns, Error *error) {
    if (frames < 1 || lines < 1 || columns < 1)
        return FAIL(error, STATUS_INPUT, "%s has an empty image of %lld x %lld x %lld pixels" DAMAGE_REMEDY,
                    file->file.path, (long long)frames, (long long)lines, (long long)columns);
    return stack_check_shape(file->file.path, (uint64_t)frames, (uint64_t)lines, (uint64_t)columns, error);
}

bool image_file_add(ImageFile *file, const Image *first, int count, Error *error) {
    if (count > MAX_FRAMES - file->image_count)
        return FAIL(error, STATUS_INPUT, "%s has more pages than the limit of %d; split it", file->file.path,
                    MAX_FRAMES);
    for (int i = 0; i < count; i++) {
        if (!MAKE_ROOM(file->images, file->image_count, file->image_capacity, error)) return false;
        Image *image = &file->images[file->image_count++];
        *image = *first;
        image->file = file;
        image->number += i;
        image->offset += i * first->bytes;
    }
    return true;
}
