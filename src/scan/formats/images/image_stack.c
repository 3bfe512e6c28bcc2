#include "scan/formats/images/image_stack.h"

#include "scan/stack/plain.h"

typedef struct {
    Stack stack;
    ImageFile *files;
    int file_count;
    struct Plane {
        const Image *image;
    } * planes;
    int divisor; /* 0 for none */
} ImageStack;

const Image *image_stack_plane(const Stack *stack, int plane) {
    return ((const ImageStack *)stack)->planes[plane].image;
}

void image_stack_divide(Stack *stack, int count) {
    ((ImageStack *)stack)->divisor = count;
    stack->type = PIXEL_FLOAT32;
    stack->arrangement = (uint64_t)count;
    stack_describe(stack, ", divided by %d", count);
}

static int64_t line_offset(const Stack *stack, int plane, int line) {
    const Image *image = image_stack_plane(stack, plane);
    const int64_t line_bytes = (int64_t)image->columns * image->number_type.bytes;
    if (!image->strip_offsets) return image->offset + line * line_bytes;
    return image->strip_offsets[line / image->block_lines] + line % image->block_lines * line_bytes;
}

static void divide_lines(const StackRead *read, Pick plane, int divisor) {
    for (int l = 0; l < read->lines.count; l++) {
        float *line = (float *)stack_read_line(read, plane, read->lines.picks[l]);
        for (int column = 0; column < read->columns; column++) line[column] /= (float)divisor;
    }
}

/* Reads the planes from pick `*next` on that lie in one file, and moves `*next` past them. */
static bool read_file(const Stack *stack, const StackRead *read, int *next, Decoder *decoder, Error *error) {
    const ImageFile *file = image_stack_plane(stack, read->planes.picks[*next].index)->file;
    const int descriptor = input_file_begin_reads(&file->file, error), divisor = ((const ImageStack *)stack)->divisor;
    PlainLines source = {.stack = stack, .file = &file->file, .descriptor = descriptor, .line_offset = line_offset};
    bool ok = descriptor >= 0;
    if (ok && file->gzip.content_bytes) {
        source.gzip = gzip_open(&file->file, descriptor, &file->gzip, error);
        ok = source.gzip != NULL;
    }
    for (; ok && *next < read->planes.count; ++*next) {
        const Pick plane = read->planes.picks[*next];
        const Image *image = image_stack_plane(stack, plane.index);
        if (image->file != file) break;
        StackRead part = *read;
        part.planes = (Picks){&plane, 1, read->planes.stride};
        source.number_type = image->number_type;
        ok = image->decoding_bytes ? file->format->decode(image, descriptor, &part, decoder, error)
                                   : plain_read_plane(&source, read, plane, decoder, error);
        if (ok && divisor) divide_lines(read, plane, divisor);
    }
    ok = ok && (!source.gzip || gzip_verify(source.gzip, error));
    gzip_close(source.gzip);
    return input_file_end_reads(&file->file, descriptor, error) && ok;
}

static bool read_pixels(const Stack *stack, const StackRead *read, Decoder *decoder, Error *error) {
    bool ok = true;
    for (int next = 0; ok && next < read->planes.count;) ok = read_file(stack, read, &next, decoder, error);
    return ok;
}

static void visit_extents(const Stack *stack, ExtentVisitor *visit, void *context) {
    for (int plane = 0; plane < stack->planes; plane++) {
        const Image *image = image_stack_plane(stack, plane);
        const ImageFile *file = image->file;
        if (!file->gzip.content_bytes)
            visit(context, (FileExtent){&file->file, image->offset, image->bytes});
        else if (image == file->images)
            visit(context, (FileExtent){&file->file, 0, file->file.size});
    }
}

static void release(Stack *stack) {
    ImageStack *images = (ImageStack *)stack;
    for (int i = 0; i < images->file_count; i++) image_file_release(&images->files[i]);
}

typedef struct {
    ImageStack *images;
    const FileList *list;
} Opening;

static bool open_file(void *context, int item, int thread, Error *error) {
    (void)thread;
    const Opening *opening = context;
    return image_file_open(&opening->images->files[item], opening->list->paths[item], opening->list->count == 1, error);
}

static bool check_alike(const Image *image, const Image *first, Error *error) {
    const ImageFile *file = image->file;
    if (file->format != first->file->format)
        return FAIL(error, STATUS_INPUT, "%s is %s, but %s is %s; remove the file that does not belong",
                    file->file.path, file->format->name, first->file->file.path, first->file->format->name);
    if (image->lines == first->lines && image->columns == first->columns && image->bits == first->bits &&
        image->number_type.kind == first->number_type.kind && image->number_type.bytes == first->number_type.bytes)
        return true;
    return FAIL(error, STATUS_INPUT,
                "%s, page %d, is %d x %d %s, but %s starts with %d x %d %s; remove the frame that does not belong",
                file->file.path, image->number, image->lines, image->columns, number_type_name(image->number_type),
                first->file->file.path, first->lines, first->columns, number_type_name(first->number_type));
}

/* A gzip file can be read only from its start or from one of its restart points. */
static void widen_blocks(Stack *stack, const Image *image) {
    const ImageFile *file = image->file;
    const bool gzip = file->gzip.content_bytes > 0;
    if (image->decoding_bytes || gzip)
        stack->block_lines = max_int(stack->block_lines, gzip ? image->lines : image->block_lines);
    if (gzip) stack->block_planes = max_int(stack->block_planes, file->image_count / (file->gzip.restart_count + 1));
    stack->scratch_bytes =
        max_int64(stack->scratch_bytes, PLAIN_SCRATCH_BYTES + (gzip ? GZIP_READER_BYTES : image->decoding_bytes));
}

static bool list_planes(ImageStack *images, Error *error) {
    Stack *stack = &images->stack;
    const Image *first = images->files[0].images;
    uint64_t count = 0;
    for (int i = 0; i < images->file_count; i++) count += (uint64_t)images->files[i].image_count;
    if (!stack_set_shape(stack, count, (uint64_t)first->lines, (uint64_t)first->columns, error)) return false;
    images->planes = heap_allocate(&stack->heap, stack->planes, sizeof *images->planes, error);
    if (!images->planes) return false;
    for (int i = 0, plane = 0; i < images->file_count; i++)
        for (int p = 0; p < images->files[i].image_count; p++) {
            const Image *image = images->planes[plane++].image = &images->files[i].images[p];
            if (!check_alike(image, first, error)) return false;
            widen_blocks(stack, image);
        }
    stack->type = number_type_to_pixel(first->number_type);
    return true;
}

bool is_image_stack(const Stack *stack) {
    return stack->methods->read == read_pixels;
}

Stack *image_stack_open(const char *name, const FileList *files, Pool *pool, Error *error) {
    static const StackMethods methods = {.read = read_pixels, .visit_extents = visit_extents, .release = release};
    ImageStack *images = stack_create(sizeof *images, &methods, name, error);
    if (!images) return NULL;
    Stack *stack = &images->stack;
    images->files = heap_allocate(&stack->heap, files->count, sizeof *images->files, error);
    images->file_count = images->files ? files->count : 0;
    if (!images->files || !pool_run(pool, files->count, open_file, &(Opening){images, files}, error) ||
        !list_planes(images, error)) {
        stack_destroy(stack);
        return NULL;
    }
    const ImageFile *first = images->files;
    stack_describe(stack, "%s, %d file%s%s", number_type_name(first->images->number_type), files->count,
                   files->count > 1 ? "s" : "", first->gzip.content_bytes ? ", gzip" : "");
    if (first->format->describe) first->format->describe(stack, images->files, files->count);
    return stack;
}
