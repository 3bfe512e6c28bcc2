/* Bare voxels as an input format: NAME.vol, as PyHST and output.format = raw write it, described by NAME.vol.info. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "scan/formats/format.h"
#include "scan/stack/plain.h"

enum { NUM_Z, NUM_Y, NUM_X, VOXEL_SIZE, VOXEL_SIZE_Z, RANGE_LOW, RANGE_HIGH, NUMBERS };

typedef struct {
    double numbers[NUMBERS]; /* NAN where it is absent */
    NumberType type;
    bool per_cm;
} Info;

/* Only as input.path. */
static bool recognises(const ScanBuilder *builder, const Location *location) {
    char info[MAX_PATH_BYTES];
    Error ignored;
    const char *extension = strrchr(location->path, '.');
    return !builder->format && extension && strcmp(extension, ".vol") == 0 &&
           path_format(info, &ignored, "%s.info", location->path) && access(info, F_OK) == 0;
}

/* False for a value that is not understood. */
static bool take_entry(Info *info, const char *key, const char *value) {
    static const char *const keys[NUMBERS] = {"NUM_Z",      "NUM_Y",     "NUM_X",     "voxelSize",
                                              "voxelSizeZ", "RANGE_LOW", "RANGE_HIGH"};
    for (int i = 0; i < NUMBERS; i++)
        if (text_same_word(key, keys[i])) return number_scan(value, &info->numbers[i]) != NUMBER_INVALID;
    if (text_same_word(key, "UNITS")) info->per_cm = strcmp(value, "1/cm") == 0;
    if (text_same_word(key, "BYTEORDER")) {
        info->type.swapped = text_same_word(value, "HIGHBYTEFIRST");
        return info->type.swapped || text_same_word(value, "LOWBYTEFIRST");
    }
    return !text_same_word(key, "TYPE") || number_type_named(value, &info->type);
}

static bool read_info(const char *voxels, Info *info, Error *error) {
    char path[MAX_PATH_BYTES];
    info->type = number_type_of_pixel(PIXEL_FLOAT32);
    for (int i = 0; i < NUMBERS; i++) info->numbers[i] = NAN;
    char *text = path_format(path, error, "%s.info", voxels) ? text_read(path, MEBIBYTE, STATUS_INPUT, error) : NULL;
    bool ok = text != NULL;
    for (char *rest = text, *line; ok && (line = text_next_line(&rest));) {
        char *equals = strchr(line, '=');
        if (!equals) continue;
        *equals = '\0';
        const char *key = text_trim(line), *value = text_trim(equals + 1);
        ok = take_entry(info, key, value) || FAIL(error, STATUS_INPUT, "%s: '%s' is no value for %s; correct the file",
                                                  path, text_excerpt(value).text, key);
    }
    free(text);
    for (int axis = NUM_Z; ok && axis <= NUM_X; axis++) {
        const double size = info->numbers[axis];
        ok = (size >= 1 && size <= INT_MAX && size == floor(size)) ||
             FAIL(error, STATUS_INPUT, "%s lacks a whole number for NUM_%c; correct the file", path, "ZYX"[axis]);
    }
    return ok;
}

static bool add_views(ScanBuilder *builder, Error *error) {
    const char *path = builder->input->path;
    Info *info = builder->file = allocate(1, sizeof *info, error);
    if (!info || !read_info(path, info, error)) return false;
    const double *size = info->numbers;
    const uint64_t shape[3] = {(uint64_t)size[NUM_Z], (uint64_t)size[NUM_Y], (uint64_t)size[NUM_X]};
    const double bytes = size[NUM_Z] * size[NUM_Y] * size[NUM_X] * info->type.bytes;
    struct stat status;
    if (stat(path, &status) == 0 && (double)status.st_size != bytes)
        return FAIL(error, STATUS_INPUT,
                    "%s has %lld bytes, but its .info file describes %.0f; correct that, or copy both again", path,
                    (long long)status.st_size, bytes);
    Stack *stack = plain_stack_open(path, path, 0, shape, info->type, true, error);
    const StoredFrames views = {.stack = builder_keep_stack(builder, stack), .where = ""};
    builder_note(builder, "layout", "bare voxels");
    return stack && builder_set_shape(builder, &views, error) && builder_add_views(builder, &views, error);
}

static void read_calibration(const ScanBuilder *builder, Calibration *calibration) {
    const Info *info = builder->file;
    *calibration = (Calibration){.range = {info->numbers[RANGE_LOW], info->numbers[RANGE_HIGH]},
                                 .width_um = info->numbers[VOXEL_SIZE],
                                 .depth_um = info->numbers[VOXEL_SIZE_Z],
                                 .per_cm = info->per_cm};
}

static void close_file(ScanBuilder *builder) {
    free(builder->file);
}

const ScanFormat VOL_SCAN_FORMAT = {
    .recognises = recognises, .add_views = add_views, .read_calibration = read_calibration, .close = close_file};
