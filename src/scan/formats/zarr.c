/* Level 0 of an OME-Zarr image as an input format, laid out as output.format = zarr does it: each file, or shard, holds
 * one row of chunks end to end, and closes with their index. Other readers take a missing shard for zeros. */
#include <jansson.h>
#include <string.h>

#include "base/io.h"
#include "scan/formats/format.h"
#include "scan/stack/composite.h"

enum { CHECKSUM_BYTES = 4, MAX_CHUNKS = 1 << 26, MAX_CHUNK_BYTES = 1 << 30 };

typedef struct {
    int64_t offset, bytes;
} IndexEntry;

typedef struct {
    Stack stack;
    NumberType number_type;
    CodecChain chain;
    int chunk[STACK_AXES], grid[STACK_AXES]; /* pixels in a chunk, and chunks in the stack */
    int64_t chunk_bytes;
    InputFile *shards; /* [grid[0]][grid[1]], of which `opened` are in use */
    int opened;
    IndexEntry *index; /* [shard][grid[2]] */
} ZarrStack;

/* The planes and lines of `part` lie within one shard. */
static bool read_shard(const ZarrStack *zarr, const StackRead *part, Decoder *decoder, Error *error) {
    const int *chunk = zarr->chunk;
    const int layer = part->planes.picks[0].index / chunk[0], row = part->lines.picks[0].index / chunk[1];
    const int64_t shard = (int64_t)layer * zarr->grid[1] + row;
    const InputFile *file = &zarr->shards[shard];
    const int descriptor = input_file_begin_reads(file, error);
    bool ok = descriptor >= 0;
    for (int i = 0; ok && i < zarr->grid[2]; i++) {
        const IndexEntry entry = zarr->index[shard * zarr->grid[2] + i];
        ok = buffer_reserve(&decoder->data, decoder_capacity(zarr->chunk_bytes), error) &&
             input_file_read(file, descriptor, decoder->data.bytes, entry.bytes, entry.offset, error);
        if (ok && !(ok = decoder_run(decoder, &zarr->chain, 0, entry.bytes, zarr->chunk_bytes, error)))
            error_prefix(error, "%s, chunk %d", file->path, i);
        const DecodedBlock block = {.numbers = decoder->data.bytes,
                                    .number_type = zarr->number_type,
                                    .first_plane = layer * chunk[0],
                                    .first_line = row * chunk[1],
                                    .first_column = i * chunk[2],
                                    .lines = chunk[1],
                                    .columns = chunk[2]};
        if (ok) block_deliver(&block, part);
    }
    return input_file_end_reads(file, descriptor, error) && ok;
}

static bool read_pixels(const Stack *stack, const StackRead *read, Decoder *decoder, Error *error) {
    StackRead part = *read;
    for (int p = 0; p < read->planes.count; p += part.planes.count) {
        part.planes = picks_in_block(&read->planes, p, stack->block_planes);
        for (int l = 0; l < read->lines.count; l += part.lines.count) {
            part.lines = picks_in_block(&read->lines, l, stack->block_lines);
            if (!read_shard((const ZarrStack *)stack, &part, decoder, error)) return false;
        }
    }
    return true;
}

static void visit_extents(const Stack *stack, ExtentVisitor *visit, void *context) {
    const ZarrStack *zarr = (const ZarrStack *)stack;
    for (int64_t i = 0; i < (int64_t)zarr->opened * zarr->grid[2]; i++)
        visit(context, (FileExtent){&zarr->shards[i / zarr->grid[2]], zarr->index[i].offset, zarr->index[i].bytes});
}

static void release(Stack *stack) {
    ZarrStack *zarr = (ZarrStack *)stack;
    for (int i = 0; i < zarr->opened; i++) input_file_close(&zarr->shards[i]);
}

static bool open_next_shard(ZarrStack *zarr, Error *error) {
    const int number = zarr->opened++, chunks = zarr->grid[2];
    InputFile *file = &zarr->shards[number];
    IndexEntry *index = &zarr->index[(int64_t)number * chunks];
    const int64_t index_bytes = chunks * (int64_t)sizeof *index;
    char path[MAX_PATH_BYTES];
    if (!path_format(path, error, "%s/0/c/%d/%d/0", zarr->stack.name, number / zarr->grid[1], number % zarr->grid[1]) ||
        !input_file_open(file, path, error))
        return false;
    const int64_t index_start = file->size - CHECKSUM_BYTES - index_bytes;
    bool sound = index_start >= 0;
    if (sound && !input_file_read(file, file->descriptor, index, index_bytes, index_start, error)) return false;
    input_file_drop_descriptor(file);
    int64_t end = 0;
    for (int i = 0; sound && i < chunks; i++) {
        sound = index[i].offset == end && index[i].bytes > 0 &&
                index[i].bytes <= min_int64(index_start - end, decoder_capacity(zarr->chunk_bytes));
        if (sound) end += index[i].bytes;
    }
    return sound || FAIL(error, STATUS_INPUT, "%s is damaged, or was not written by recon" DAMAGE_REMEDY, path);
}

static bool is_named(const json_t *object, const char *name) {
    const char *own = json_string_value(json_object_get(object, "name"));
    return own && strcmp(own, name) == 0;
}

/* Little-endian numbers, perhaps under zstd. */
static bool read_codecs(json_t *codecs, const char *type, ZarrStack *zarr) {
    const char *endian = "little";
    const bool zstd = is_named(json_array_get(codecs, 1), "zstd");
    zarr->chain = (CodecChain){.count = zstd, .codecs = {{.id = CODEC_ZSTD}}};
    return number_type_named(type, &zarr->number_type) && json_array_size(codecs) == 1U + zstd &&
           is_named(json_array_get(codecs, 0), "bytes") &&
           json_unpack(codecs, "[{s?{s?s}}]", "configuration", "endian", &endian) == 0 && strcmp(endian, "little") == 0;
}

/* False for any other layout. */
static bool read_layout(json_t *array, ZarrStack *zarr, int shape[STACK_AXES]) {
    int shard[STACK_AXES], *chunk = zarr->chunk;
    const char *type;
    json_t *codecs;
    if (json_unpack(array, "{s:[iii!], s:s, s:{s:{s:[iii!]}}, s:[{s:{s:[iii!], s:o}}!]}", "shape", &shape[0], &shape[1],
                    &shape[2], "data_type", &type, "chunk_grid", "configuration", "chunk_shape", &shard[0], &shard[1],
                    &shard[2], "codecs", "configuration", "chunk_shape", &chunk[0], &chunk[1], &chunk[2], "codecs",
                    &codecs) != 0 ||
        !read_codecs(codecs, type, zarr))
        return false;
    double bytes = zarr->number_type.bytes, chunks = 1;
    for (int axis = 0; axis < STACK_AXES; axis++) {
        if (shape[axis] < 1 || chunk[axis] < 1) return false;
        zarr->grid[axis] = (shape[axis] - 1) / chunk[axis] + 1;
        if (shard[axis] != (int64_t)chunk[axis] * (axis == STACK_COLUMNS ? zarr->grid[axis] : 1)) return false;
        bytes *= chunk[axis];
        chunks *= zarr->grid[axis];
    }
    if (bytes > MAX_CHUNK_BYTES || chunks > MAX_CHUNKS) return false;
    zarr->chunk_bytes = (int64_t)bytes;
    return true;
}

/* For json_decref(). */
static json_t *load(const char *image, const char *name, Error *error) {
    char path[MAX_PATH_BYTES];
    if (!path_format(path, error, "%s/%s", image, name)) return NULL;
    json_t *json = json_load_file(path, 0, NULL);
    if (!json)
        error_set(error, STATUS_INPUT, "%s is missing or damaged, so the image is unfinished, or is not Zarr version 3",
                  path);
    return json;
}

static bool open_level(ZarrStack *zarr, Error *error) {
    Stack *stack = &zarr->stack;
    int shape[STACK_AXES];
    json_t *array = load(stack->name, "0/zarr.json", error);
    const bool known =
        array &&
        (read_layout(array, zarr, shape) ||
         FAIL(error, STATUS_INPUT, "%s is not laid out as recon writes Zarr; convert it to HDF5 or TIFF", stack->name));
    json_decref(array);
    if (!known || !stack_set_shape(stack, (uint64_t)shape[0], (uint64_t)shape[1], (uint64_t)shape[2], error))
        return false;
    stack->type = number_type_to_pixel(zarr->number_type);
    stack->block_planes = zarr->chunk[0];
    stack->block_lines = zarr->chunk[1];
    stack->scratch_bytes = 2 * decoder_capacity(zarr->chunk_bytes);
    stack_describe(stack, "%s, chunks of %d x %d x %d%s", number_type_name(zarr->number_type), zarr->chunk[0],
                   zarr->chunk[1], zarr->chunk[2], zarr->chain.count ? ", zstd" : "");
    const int shards = zarr->grid[0] * zarr->grid[1];
    zarr->shards = heap_allocate(&stack->heap, shards, sizeof *zarr->shards, error);
    zarr->index = heap_allocate(&stack->heap, (int64_t)shards * zarr->grid[2], sizeof *zarr->index, error);
    bool ok = zarr->shards && zarr->index;
    while (ok && zarr->opened < shards) ok = open_next_shard(zarr, error);
    return ok;
}

/* Only as input.path. */
static bool recognises(const ScanBuilder *builder, const Location *location) {
    const char *extension = strrchr(location->path, '.');
    return !builder->format && extension && strcmp(extension, ".zarr") == 0 && path_is_folder(location->path);
}

/* The image's own zarr.json is written last, so it shows that the image is whole. */
static bool add_views(ScanBuilder *builder, Error *error) {
    static const StackMethods methods = {.read = read_pixels, .visit_extents = visit_extents, .release = release};
    const char *path = builder->input->path;
    builder->file = load(path, "zarr.json", error);
    ZarrStack *zarr = builder->file ? stack_create(sizeof *zarr, &methods, path, error) : NULL;
    if (!zarr) return false;
    const StoredFrames views = {.stack = builder_keep_stack(builder, &zarr->stack), .where = "level 0"};
    builder_note(builder, "layout", "OME-Zarr");
    return open_level(zarr, error) && builder_set_shape(builder, &views, error) &&
           builder_add_views(builder, &views, error);
}

/* What cannot be unpacked stays unstated. */
static void read_calibration(const ScanBuilder *builder, Calibration *calibration) {
    json_t *attributes = json_object_get(builder->file, "attributes");
    const char *units = "", *length_unit = "";
    double size[STACK_AXES];
    json_unpack(attributes, "{s:{s:s, s:[FF]}}", "recon", "units", &units, "range", &calibration->range[0],
                &calibration->range[1]);
    calibration->per_cm = strcmp(units, "1/cm") == 0;
    if (json_unpack(attributes, "{s:{s:[{s:[{s:s}], s:[{s:[{s:[FFF]}]}]}]}}", "ome", "multiscales", "axes", "unit",
                    &length_unit, "datasets", "coordinateTransformations", "scale", &size[0], &size[1],
                    &size[2]) != 0 ||
        strcmp(length_unit, "micrometer") != 0)
        return;
    calibration->depth_um = size[0];
    calibration->width_um = size[2];
}

static void close_file(ScanBuilder *builder) {
    json_decref(builder->file);
}

const ScanFormat ZARR_SCAN_FORMAT = {
    .recognises = recognises, .add_views = add_views, .read_calibration = read_calibration, .close = close_file};
