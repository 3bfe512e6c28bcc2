#include "scan/formats/tiff/tiff_stack.h"

#include "base/log.h"
#include "scan/formats/tiff/deflate.h"
#include "scan/formats/tiff/handle.h"
#include "scan/formats/tiff/pages.h"
#include "scan/stack/plain.h"

typedef struct {
    Stack stack;
    TiffFile *files;
    int file_count;
    struct Plane {
        const TiffPage *page;
    } * planes;
} TiffStack;

static const TiffPage *page_of(const Stack *stack, int plane) {
    return ((const TiffStack *)stack)->planes[plane].page;
}

static int64_t line_offset(const Stack *stack, int plane, int line) {
    const TiffPage *page = page_of(stack, plane);
    const int64_t line_bytes = tiff_line_bytes(page, page->columns);
    if (!page->strip_offsets) return page->offset + line * line_bytes;
    return page->strip_offsets[line / page->block_lines] + line % page->block_lines * line_bytes;
}

/* Samples of 1 to 15 bits: the most significant bit first, each line starting on a byte. */
static void unpack_bits(const TiffPage *page, const uint8_t *packed, int lines, uint16_t *samples) {
    for (int line = 0; line < lines; line++) {
        uint32_t window = 0;
        for (int column = 0, held = 0; column < page->block_columns; column++) {
            for (; held < page->bits; held += 8) window = window << 8 | *packed++;
            held -= page->bits;
            *samples++ = (uint16_t)(window >> held & ((1U << page->bits) - 1));
        }
    }
}

/* Takes `stored_bytes` from decoder->data, and leaves `lines` lines in decoder->spare. */
static bool decode_by_libtiff(const TiffPage *page, TiffHandle *handle, uint32_t index, int64_t stored_bytes, int lines,
                              Decoder *decoder, Error *error) {
    const int64_t decoded = lines * tiff_line_bytes(page, page->block_columns);
    if (!buffer_reserve(&decoder->spare, decoded, error)) return false;
    handle->decoding = true;
    const bool ok =
        TIFFReadFromUserBuffer(handle->tiff, index, decoder->data.bytes, stored_bytes, decoder->spare.bytes, decoded);
    return tiff_handle_check(handle, ok, page->number, error);
}

/* Decodes the strip or tile at the block's corner. */
static bool load_block(const TiffPage *page, TiffHandle *handle, DecodedBlock *block, Decoder *decoder, Error *error) {
    const int across = divide_up((int)page->columns, page->block_columns);
    const uint32_t index =
        (uint32_t)(block->first_line / page->block_lines * across + block->first_column / page->block_columns);
    const int lines =
        page->tiled ? page->block_lines : min_int(page->block_lines, (int)page->lines - block->first_line);
    const int64_t stored_bytes = (int64_t)TIFFGetStrileByteCount(handle->tiff, index),
                  offset = (int64_t)TIFFGetStrileOffset(handle->tiff, index);
    const int64_t decoded = lines * tiff_line_bytes(page, page->block_columns);
    if (!tiff_handle_check(handle, stored_bytes > 0 && stored_bytes <= page->largest_stored, page->number, error) ||
        !buffer_reserve(&decoder->data, max_int64(decoder_capacity(decoded), page->largest_stored), error) ||
        !input_file_read(page->file, handle->descriptor, decoder->data.bytes, stored_bytes, offset, error))
        return false;
    if (page->deflated ? !tiff_inflate(page, stored_bytes, lines, decoder, error)
                       : !decode_by_libtiff(page, handle, index, stored_bytes, lines, decoder, error))
        return false;
    block->numbers = page->deflated ? decoder->data.bytes : decoder->spare.bytes;
    if (page->bits % 8 == 0) return true;
    if (!buffer_reserve(&decoder->block, 2 * (int64_t)lines * page->block_columns, error)) return false;
    unpack_bits(page, block->numbers, lines, (uint16_t *)decoder->block.bytes);
    block->numbers = decoder->block.bytes;
    return true;
}

static bool decode_page(const TiffPage *page, int descriptor, const StackRead *read, Pick plane, Decoder *decoder,
                        Error *error) {
    TiffHandle handle;
    bool ok = tiff_handle_open(&handle, page->file, descriptor, error) &&
              tiff_handle_check(&handle, tiff_handle_turn_page(&handle, page->directory), page->number, error);
    StackRead part = *read;
    part.planes = (Picks){&plane, 1, read->planes.stride};
    DecodedBlock block = {.number_type = page->number_type,
                          .first_plane = plane.index,
                          .lines = page->block_lines,
                          .columns = page->block_columns};
    for (int l = 0; ok && l < read->lines.count; l += part.lines.count) {
        part.lines = picks_in_block(&read->lines, l, block.lines);
        block.first_line = part.lines.picks[0].index / block.lines * block.lines;
        block.first_column = part.first_column / block.columns * block.columns;
        for (; ok && block.first_column < part.first_column + part.columns; block.first_column += block.columns) {
            ok = load_block(page, &handle, &block, decoder, error);
            if (ok) block_deliver(&block, &part);
        }
    }
    tiff_handle_close(&handle);
    return ok;
}

static bool read_pixels(const Stack *stack, const StackRead *read, Decoder *decoder, Error *error) {
    bool ok = true;
    for (int p = 0; ok && p < read->planes.count; p++) {
        const Pick plane = read->planes.picks[p];
        const TiffPage *page = page_of(stack, plane.index);
        const PlainLines source = {.stack = stack,
                                   .file = page->file,
                                   .descriptor = input_file_begin_reads(page->file, error),
                                   .number_type = page->number_type,
                                   .line_offset = line_offset};
        ok =
            source.descriptor >= 0 && (page->plain ? plain_read_plane(&source, read, plane, decoder, error)
                                                   : decode_page(page, source.descriptor, read, plane, decoder, error));
        ok = input_file_end_reads(page->file, source.descriptor, error) && ok;
    }
    return ok;
}

static void visit_extents(const Stack *stack, ExtentVisitor *visit, void *context) {
    for (int plane = 0; plane < stack->planes; plane++) {
        const TiffPage *page = page_of(stack, plane);
        visit(context, (FileExtent){page->file, page->offset, page->bytes});
    }
}

static void release(Stack *stack) {
    TiffStack *tiff = (TiffStack *)stack;
    for (int i = 0; i < tiff->file_count; i++) tiff_file_release(&tiff->files[i]);
}

typedef struct {
    TiffStack *tiff;
    const FileList *list;
} Opening;

static bool index_file(void *context, int item, int thread, Error *error) {
    (void)thread;
    const Opening *opening = context;
    return tiff_file_index(&opening->tiff->files[item], opening->list->paths[item], opening->list->count == 1, error);
}

static bool adopt_page(Stack *stack, const TiffPage *page, const TiffPage *first, Error *error) {
    if (page->lines != first->lines || page->columns != first->columns || page->bits != first->bits ||
        page->number_type.kind != first->number_type.kind)
        return FAIL(error, STATUS_INPUT,
                    "%s, page %d, is %u x %u %s, but %s starts with %u x %u %s; remove the frame that does not belong",
                    page->file->path, page->number, page->lines, page->columns, number_type_name(page->number_type),
                    first->file->path, first->lines, first->columns, number_type_name(first->number_type));
    if (page->plain) return true;
    const int64_t decoded = (int64_t)page->block_lines * page->block_columns * page->number_type.bytes;
    stack->block_lines = max_int(stack->block_lines, page->block_lines);
    stack->scratch_bytes =
        max_int64(stack->scratch_bytes, 2 * max_int64(decoder_capacity(decoded), page->largest_stored) +
                                            (page->bits % 8 ? decoded : 0) + PLAIN_SCRATCH_BYTES);
    return true;
}

static bool list_planes(TiffStack *tiff, Error *error) {
    Stack *stack = &tiff->stack;
    const TiffPage *first = &tiff->files[0].pages[0];
    uint64_t count = 0;
    for (int i = 0; i < tiff->file_count; i++) count += (uint64_t)tiff->files[i].page_count;
    if (!stack_set_shape(stack, count, first->lines, first->columns, error)) return false;
    tiff->planes = heap_allocate(&stack->heap, stack->planes, sizeof *tiff->planes, error);
    if (!tiff->planes) return false;
    stack->scratch_bytes = PLAIN_SCRATCH_BYTES;
    const TiffPage *inverted = NULL, *turned = NULL;
    for (int i = 0, plane = 0; i < tiff->file_count; i++)
        for (int p = 0; p < tiff->files[i].page_count; p++) {
            const TiffPage *page = tiff->planes[plane++].page = &tiff->files[i].pages[p];
            if (!adopt_page(stack, page, first, error)) return false;
            if (page->inverted && !inverted) inverted = page;
            if (page->turned && !turned) turned = page;
        }
    if (inverted)
        log_warning("%s is marked MinIsWhite; its values are used as stored, not inverted", inverted->file->path);
    if (turned)
        log_warning("%s has an Orientation tag; its pixels are used as stored, not turned or mirrored",
                    turned->file->path);
    return true;
}

static void describe(TiffStack *tiff) {
    Stack *stack = &tiff->stack;
    const TiffPage *first = page_of(stack, 0);
    const TIFFCodec *codec = TIFFFindCODEC((uint16_t)first->compression);
    stack->type = number_type_to_pixel(first->number_type);
    stack_describe(stack, "%s, %d file%s", number_type_name(first->number_type), tiff->file_count,
                   tiff->file_count > 1 ? "s" : "");
    if (!first->plain)
        stack_describe(stack, ", %s of %d x %d", first->tiled ? "tiles" : "strips", first->block_lines,
                       first->block_columns);
    if (codec && first->compression != COMPRESSION_NONE) stack_describe(stack, ", %s", codec->name);
}

Stack *tiff_stack_open(const char *name, const FileList *files, Pool *pool, Error *error) {
    static const StackMethods methods = {.read = read_pixels, .visit_extents = visit_extents, .release = release};
    TiffStack *tiff = stack_create(sizeof *tiff, &methods, name, error);
    if (!tiff) return NULL;
    tiff->files = heap_allocate(&tiff->stack.heap, files->count, sizeof *tiff->files, error);
    tiff->file_count = tiff->files ? files->count : 0;
    if (!tiff->files || !pool_run(pool, files->count, index_file, &(Opening){tiff, files}, error) ||
        !list_planes(tiff, error)) {
        stack_destroy(&tiff->stack);
        return NULL;
    }
    describe(tiff);
    return &tiff->stack;
}
