/* Data sets that only the HDF5 library can decode. Each read opens the file anew, so none stays open. */
#include "base/text.h"
#include "scan/formats/hdf5/storage.h"

enum { LEAST_BOX_LINES = 64 };

typedef struct {
    Stack stack;
    Stack *raw;
    InputFile file;
    char *path;
    int rank;
} LibraryStack;

static bool read_box(const LibraryStack *library, hid_t dataset, const StackRead *part, Decoder *decoder,
                     Error *error) {
    const PixelType type = library->stack.type;
    const int plane = part->planes.picks[0].index, line = part->lines.picks[0].index;
    const int planes = part->planes.picks[part->planes.count - 1].index - plane + 1;
    const int lines = part->lines.picks[part->lines.count - 1].index - line + 1;
    if (!stack_check_plane(library->raw, plane, error) ||
        !buffer_reserve(&decoder->data, (int64_t)planes * lines * part->columns * pixel_bytes(type), error))
        return false;
    const hsize_t start[] = {(hsize_t)plane, (hsize_t)line, (hsize_t)part->first_column};
    const hsize_t count[] = {(hsize_t)planes, (hsize_t)lines, (hsize_t)part->columns};
    const int skipped = 3 - library->rank;
    const hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(library->rank, count + skipped, NULL);
    const hid_t native = type == PIXEL_UINT8    ? H5T_NATIVE_UINT8
                         : type == PIXEL_UINT16 ? H5T_NATIVE_UINT16
                                                : H5T_NATIVE_FLOAT;
    const bool ok = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start + skipped, NULL, count + skipped, NULL) >= 0 &&
                    H5Dread(dataset, native, in_memory, in_file, H5P_DEFAULT, decoder->data.bytes) >= 0;
    if (ok)
        block_deliver(&(DecodedBlock){.numbers = decoder->data.bytes,
                                      .number_type = number_type_of_pixel(type),
                                      .first_plane = plane,
                                      .first_line = line,
                                      .first_column = part->first_column,
                                      .lines = lines,
                                      .columns = part->columns},
                      part);
    else
        error_set(error, STATUS_INPUT, "%s: frame %d is damaged (%s)" DAMAGE_REMEDY, library->stack.name, plane,
                  h5_cause().text);
    h5_close(in_file);
    h5_close(in_memory);
    return ok;
}

static bool read_pixels(const Stack *stack, const StackRead *read, Decoder *decoder, Error *error) {
    const LibraryStack *library = (const LibraryStack *)stack;
    if (!input_file_check_unchanged(&library->file, error)) return false;
    h5_lock();
    const hid_t root = h5_open_root(library->file.path, error);
    const hid_t dataset = root < 0 ? root : h5_open_dataset(root, library->path, error);
    bool ok = dataset >= 0;
    StackRead part = *read;
    for (int p = 0; ok && p < read->planes.count; p += part.planes.count) {
        part.planes = picks_in_block(&read->planes, p, stack->block_planes);
        for (int l = 0; ok && l < read->lines.count; l += part.lines.count) {
            part.lines = picks_in_block(&read->lines, l, round_up(LEAST_BOX_LINES, stack->block_lines));
            ok = read_box(library, dataset, &part, decoder, error);
        }
    }
    h5_close(dataset);
    h5_close(root);
    h5_unlock();
    return input_file_check_unchanged(&library->file, error) && ok;
}

static bool check_plane(const Stack *stack, int plane, Error *error) {
    return stack_check_plane(((const LibraryStack *)stack)->raw, plane, error);
}

static void visit_extents(const Stack *stack, ExtentVisitor *visit, void *context) {
    const Stack *raw = ((const LibraryStack *)stack)->raw;
    raw->methods->visit_extents(raw, visit, context);
}

static void release(Stack *stack) {
    LibraryStack *library = (LibraryStack *)stack;
    stack_destroy(library->raw);
    input_file_close(&library->file);
}

Stack *library_stack_open(const Storage *storage, Stack *raw, Error *error) {
    static const StackMethods methods = {
        .read = read_pixels, .check_plane = check_plane, .visit_extents = visit_extents, .release = release};
    LibraryStack *library = allocate(1, sizeof *library, error);
    if (!library) {
        stack_destroy(raw);
        return NULL;
    }
    Stack *stack = &library->stack;
    *stack = *raw; /* the name stays in the heap of `raw`, which lives as long */
    stack->methods = &methods;
    stack->heap = (Heap){0};
    stack->type = number_type_to_pixel(storage->number_type);
    stack->scratch_bytes += (int64_t)min_int(stack->block_planes, stack->planes) *
                            min_int(round_up(LEAST_BOX_LINES, stack->block_lines), stack->lines) * stack->columns *
                            pixel_bytes(stack->type);
    if (storage->odd_type)
        snprintf(stack->storage, sizeof stack->storage, "%zu-bit numbers", H5Tget_precision(storage->dataset->type));
    stack_describe(stack, ", decoded on one thread");
    library->raw = raw;
    library->rank = storage->dataset->rank;
    library->path = HEAP_PRINTF(&stack->heap, error, "%s", h5_path(storage->dataset->id).text);
    if (!library->path || !input_file_open(&library->file, h5_file_name(storage->dataset->id).text, error)) {
        stack_destroy(stack);
        return NULL;
    }
    input_file_drop_descriptor(&library->file);
    return stack;
}
