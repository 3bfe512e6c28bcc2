/* Chunked data sets. Every chunk is located when the scan is opened; reads then need no HDF5 and no lock. */
#include "base/stop.h"
#include "scan/formats/hdf5/driver.h"
#include "scan/formats/hdf5/storage.h"
#include "scan/stack/composite.h"
#include "scan/stack/plain.h"
#include "scan/trial.h"

enum {
    MAX_CHUNKS = 1 << 26,
    MAX_MISSING_CHUNKS = 1 << 16, /* the search ends there, so that an empty giant is refused quickly */
};

typedef struct {
    Stack stack;
    InputFile file;
    NumberType number_type;
    CodecChain chain;
    int chunk[STACK_AXES], grid[STACK_AXES]; /* pixels in a chunk, and chunks in the stack */
    int64_t chunk_bytes, largest_stored;
    ChunkPlace *places; /* [grid[0]][grid[1]][grid[2]] */
    bool *whole_layers; /* [grid[0]]: a layer is the chunks that hold the same planes */
} ChunkedStack;

static const ChunkPlace *place_of(const ChunkedStack *chunked, int plane, int line, int column) {
    const int *chunk = chunked->chunk, *grid = chunked->grid;
    return &chunked->places[((int64_t)(plane / chunk[0]) * grid[1] + line / chunk[1]) * grid[2] + column / chunk[2]];
}

static int64_t offset_in_chunk(const ChunkedStack *chunked, int plane, int line) {
    const int *chunk = chunked->chunk;
    return ((int64_t)(plane % chunk[0]) * chunk[1] + line % chunk[1]) * chunk[2] * chunked->number_type.bytes;
}

static int64_t line_offset(const Stack *stack, int plane, int line) {
    const ChunkedStack *chunked = (const ChunkedStack *)stack;
    return place_of(chunked, plane, line, 0)->offset + offset_in_chunk(chunked, plane, line);
}

static bool check_plane(const Stack *stack, int plane, Error *error) {
    const ChunkedStack *chunked = (const ChunkedStack *)stack;
    if (chunked->whole_layers[plane / chunked->chunk[0]]) return true;
    return FAIL(error, STATUS_INPUT,
                "%s: frame %d has chunks that were never written or cannot be found; the scan is incomplete: copy it "
                "again, or leave the missing views out with input.views or input.exclude",
                stack->name, plane);
}

/* Leaves the chunk in decoder->data; of an uncompressed one, only the part that is selected. */
static bool load_chunk(const ChunkedStack *chunked, int descriptor, const StackRead *part, int column, Decoder *decoder,
                       Error *error) {
    const int plane = part->planes.picks[0].index, line = part->lines.picks[0].index;
    const ChunkPlace *place = place_of(chunked, plane, line, column);
    if (!buffer_reserve(&decoder->data, max_int64(decoder_capacity(chunked->chunk_bytes), chunked->largest_stored),
                        error))
        return false;
    if (chunked->chain.count == 0) {
        const int64_t start = offset_in_chunk(chunked, plane, line);
        const int64_t last = offset_in_chunk(chunked, part->planes.picks[part->planes.count - 1].index,
                                             part->lines.picks[part->lines.count - 1].index);
        return input_file_read(&chunked->file, descriptor, decoder->data.bytes + start,
                               last - start + (int64_t)chunked->chunk[2] * chunked->number_type.bytes,
                               place->offset + start, error);
    }
    if (!input_file_read(&chunked->file, descriptor, decoder->data.bytes, place->bytes, place->offset, error))
        return false;
    if (decoder_run(decoder, &chunked->chain, place->skipped_codecs, place->bytes, chunked->chunk_bytes, error))
        return true;
    const Error cause = *error;
    return cause.status == STATUS_INPUT &&
           FAIL(error, STATUS_INPUT, "%s: the chunk with frame %d, row %d is damaged: %s" DAMAGE_REMEDY,
                chunked->stack.name, plane, line, cause.message);
}

/* The planes and lines of `part` lie within one chunk. */
static bool read_chunk_row(const ChunkedStack *chunked, int descriptor, const StackRead *part, Decoder *decoder,
                           Error *error) {
    const int *chunk = chunked->chunk;
    DecodedBlock block = {.number_type = chunked->number_type,
                          .first_plane = part->planes.picks[0].index / chunk[0] * chunk[0],
                          .first_line = part->lines.picks[0].index / chunk[1] * chunk[1],
                          .first_column = part->first_column / chunk[2] * chunk[2],
                          .lines = chunk[1],
                          .columns = chunk[2]};
    for (; block.first_column < part->first_column + part->columns; block.first_column += chunk[2]) {
        if (!load_chunk(chunked, descriptor, part, block.first_column, decoder, error)) return false;
        block.numbers = decoder->data.bytes;
        block_deliver(&block, part);
    }
    return true;
}

static bool has_plain_lines(const ChunkedStack *chunked) {
    return chunked->chain.count == 0 && chunked->chunk[2] == chunked->stack.columns;
}

static bool read_layer(const ChunkedStack *chunked, int descriptor, const StackRead *layer, Decoder *decoder,
                       Error *error) {
    bool ok = check_plane(&chunked->stack, layer->planes.picks[0].index, error);
    if (has_plain_lines(chunked)) {
        const PlainLines source = {.stack = &chunked->stack,
                                   .file = &chunked->file,
                                   .descriptor = descriptor,
                                   .number_type = chunked->number_type,
                                   .line_offset = line_offset};
        for (int p = 0; ok && p < layer->planes.count; p++)
            ok = plain_read_plane(&source, layer, layer->planes.picks[p], decoder, error);
        return ok;
    }
    StackRead part = *layer;
    for (int l = 0; ok && l < layer->lines.count; l += part.lines.count) {
        part.lines = picks_in_block(&layer->lines, l, chunked->chunk[1]);
        ok = read_chunk_row(chunked, descriptor, &part, decoder, error);
    }
    return ok;
}

static bool read_pixels(const Stack *stack, const StackRead *read, Decoder *decoder, Error *error) {
    const ChunkedStack *chunked = (const ChunkedStack *)stack;
    const int descriptor = input_file_begin_reads(&chunked->file, error);
    bool ok = descriptor >= 0;
    StackRead layer = *read;
    for (int p = 0; ok && p < read->planes.count; p += layer.planes.count) {
        layer.planes = picks_in_block(&read->planes, p, chunked->chunk[0]);
        ok = read_layer(chunked, descriptor, &layer, decoder, error);
    }
    return input_file_end_reads(&chunked->file, descriptor, error) && ok;
}

static int64_t chunk_count(const ChunkedStack *chunked) {
    return (int64_t)chunked->grid[0] * chunked->grid[1] * chunked->grid[2];
}

static void visit_extents(const Stack *stack, ExtentVisitor *visit, void *context) {
    const ChunkedStack *chunked = (const ChunkedStack *)stack;
    for (int64_t i = 0; i < chunk_count(chunked); i++)
        visit(context, (FileExtent){&chunked->file, chunked->places[i].offset, chunked->places[i].bytes});
}

static void release(Stack *stack) {
    input_file_close(&((ChunkedStack *)stack)->file);
}

static bool read_grid(ChunkedStack *chunked, const Storage *storage, Error *error) {
    const Dataset *dataset = storage->dataset;
    hsize_t chunk[STACK_AXES] = {1, 0, 0};
    double bytes = (double)H5Tget_size(dataset->type);
    bool sound = H5Pget_chunk(dataset->creation, dataset->rank, chunk + STACK_AXES - dataset->rank) == dataset->rank;
    for (int axis = 0; axis < STACK_AXES; axis++) {
        bytes *= (double)chunk[axis];
        sound = sound && chunk[axis] > 0 && chunk[axis] <= 1 << 30;
    }
    if (!sound || bytes > UINT32_MAX)
        return FAIL(error, STATUS_INPUT, "%s has chunks that are empty or beyond the limit of 4 GiB" DAMAGE_REMEDY,
                    dataset->name.text);
    chunked->chunk_bytes = (int64_t)bytes;
    for (int axis = 0; axis < STACK_AXES; axis++) {
        chunked->chunk[axis] = (int)chunk[axis];
        chunked->grid[axis] = divide_up((int)storage->shape[axis], chunked->chunk[axis]);
    }
    if (chunk_count(chunked) <= MAX_CHUNKS) return true;
    return FAIL(error, STATUS_INPUT, "%s claims %lld chunks, beyond the limit of %d; h5repack can make them larger",
                dataset->name.text, (long long)chunk_count(chunked), MAX_CHUNKS);
}

static bool check_place(ChunkedStack *chunked, const ChunkPlace *place, Error *error) {
    chunked->largest_stored = max_int64(chunked->largest_stored, place->bytes);
    if (chunked->chain.count == 0 && place->bytes != chunked->chunk_bytes)
        return FAIL(error, STATUS_INPUT, "%s has a chunk of the wrong size" DAMAGE_REMEDY, chunked->stack.name);
    return input_file_holds(&chunked->file, (uint64_t)place->offset, place->bytes, error);
}

static bool locate_layer(ChunkedStack *chunked, const Storage *storage, int layer, int *missing, Error *error) {
    const Dataset *dataset = storage->dataset;
    trial_step(chunked->file.path);
    unsigned options = 0;
    H5Pget_chunk_opts(dataset->creation, &options);
    const int *chunk = chunked->chunk, *grid = chunked->grid, missing_before = *missing;
    const int layer_chunks = grid[1] * grid[2];
    for (int i = 0; i < layer_chunks && *missing < MAX_MISSING_CHUNKS; i++) {
        const int position[STACK_AXES] = {layer, i / grid[2], i % grid[2]};
        hsize_t corner[STACK_AXES];
        bool partial = false;
        for (int axis = 0; axis < STACK_AXES; axis++) {
            corner[axis] = (hsize_t)position[axis] * (hsize_t)chunk[axis];
            partial = partial || corner[axis] + (hsize_t)chunk[axis] > storage->shape[axis];
        }
        ChunkPlace *place = &chunked->places[(int64_t)layer * layer_chunks + i];
        *place = h5_driver_locate_chunk(dataset->id, corner + STACK_AXES - dataset->rank);
        if (partial && options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) place->skipped_codecs = UINT32_MAX;
        if (place->bytes == 0)
            ++*missing;
        else if (!check_place(chunked, place, error))
            return false;
    }
    chunked->whole_layers[layer] = *missing == missing_before;
    return keep_running(error);
}

static bool locate_chunks(ChunkedStack *chunked, const Storage *storage, Error *error) {
    Heap *heap = &chunked->stack.heap;
    chunked->places = heap_allocate(heap, chunk_count(chunked), sizeof *chunked->places, error);
    chunked->whole_layers = heap_allocate(heap, chunked->grid[0], sizeof *chunked->whole_layers, error);
    if (!chunked->places || !chunked->whole_layers) return false;
    chunked->chain = storage->chain;
    int missing = 0;
    for (int layer = 0; layer < chunked->grid[0] && missing < MAX_MISSING_CHUNKS; layer++)
        if (!locate_layer(chunked, storage, layer, &missing, error)) return false;
    return true;
}

static void describe(ChunkedStack *chunked) {
    Stack *stack = &chunked->stack;
    const int *chunk = chunked->chunk;
    stack->type = number_type_to_pixel(chunked->number_type);
    stack->scratch_bytes = PLAIN_SCRATCH_BYTES;
    if (!has_plain_lines(chunked)) {
        stack->scratch_bytes += 2 * max_int64(decoder_capacity(chunked->chunk_bytes), chunked->largest_stored);
        stack->block_planes = chunk[0];
        stack->block_lines = chunked->chain.count > 0 || chunk[0] > 1 ? chunk[1] : 1;
    }
    stack_describe(stack, "%s, chunks of %d x %d x %d", number_type_name(chunked->number_type), chunk[0], chunk[1],
                   chunk[2]);
    for (int i = 0; i < chunked->chain.count; i++) {
        const int id = chunked->chain.codecs[i].id;
        if (codec_name(id))
            stack_describe(stack, ", %s", codec_name(id));
        else
            stack_describe(stack, ", filter %d", id);
    }
}

Stack *chunked_stack_open(const Storage *storage, Error *error) {
    static const StackMethods methods = {
        .read = read_pixels, .check_plane = check_plane, .visit_extents = visit_extents, .release = release};
    ChunkedStack *chunked = stack_create(sizeof *chunked, &methods, storage->dataset->name.text, error);
    if (!chunked) return NULL;
    chunked->number_type = storage->number_type;
    if (!stack_set_shape(&chunked->stack, storage->shape[0], storage->shape[1], storage->shape[2], error) ||
        !read_grid(chunked, storage, error) ||
        !input_file_open(&chunked->file, h5_file_name(storage->dataset->id).text, error) ||
        !locate_chunks(chunked, storage, error)) {
        stack_destroy(&chunked->stack);
        return NULL;
    }
    if (!storage->hold_files) input_file_drop_descriptor(&chunked->file);
    describe(chunked);
    return &chunked->stack;
}
