#include "scan/stack/plain.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* memcpy() with stores that go straight to memory. An ordinary store first fetches what it overwrites, and so does the
 * kernel's copy in a read. */
static void copy_past_cache(uint8_t *to, const uint8_t *from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    done = (size_t)min_int64((int64_t)(-(uintptr_t)to % sizeof(__m128i)), (int64_t)bytes);
    memcpy(to, from, done);
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
        _mm_stream_si128((void *)(to + done), _mm_loadu_si128((const void *)(from + done)));
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}

/* How many of the lines from `first` on follow one another in the file and among the slots. */
static int count_adjacent(const PlainLines *source, const Picks *lines, int plane, int first, int64_t offset,
                          int most) {
    const int64_t line_bytes = (int64_t)source->stack->columns * source->number_type.bytes;
    const Pick *picks = lines->picks + first;
    int count = 1;
    while (count < most && first + count < lines->count && picks[count].index == picks[0].index + count &&
           picks[count].slot == picks[0].slot + count &&
           source->line_offset(source->stack, plane, picks[count].index) == offset + count * line_bytes)
        count++;
    return count;
}

bool plain_read_plane(const PlainLines *source, const StackRead *read, Pick plane, Decoder *decoder, Error *error) {
    const int columns = source->stack->columns;
    const int64_t line_bytes = (int64_t)columns * source->number_type.bytes;
    const bool same_layout = number_type_is_pixel(source->number_type, read->type) && read->columns == columns &&
                             read->lines.stride == line_bytes;
    const bool direct = same_layout && !read->large;
    if (!direct && !buffer_reserve(&decoder->data, PLAIN_SCRATCH_BYTES, error)) return false;
    const int most = direct ? read->lines.count : (int)(PLAIN_SCRATCH_BYTES / line_bytes);
    StackRead part = *read;
    part.planes = (Picks){&plane, 1, read->planes.stride};
    for (int first = 0; first < read->lines.count; first += part.lines.count) {
        const Pick line = read->lines.picks[first];
        const int64_t offset = source->line_offset(source->stack, plane.index, line.index);
        const int count = count_adjacent(source, &read->lines, plane.index, first, offset, most);
        part.lines = (Picks){read->lines.picks + first, count, read->lines.stride};
        uint8_t *target = direct ? stack_read_line(read, plane, line) : decoder->data.bytes;
        if (source->gzip
                ? !gzip_read(source->gzip, target, count * line_bytes, offset, error)
                : !input_file_read(source->file, source->descriptor, target, count * line_bytes, offset, error))
            return false;
        if (same_layout) {
            convert_to_pixels(source->number_type, target, (int64_t)count * columns, read->type, target);
            if (!direct) copy_past_cache(stack_read_line(read, plane, line), target, (size_t)(count * line_bytes));
        } else {
            block_deliver(&(DecodedBlock){.numbers = target,
                                          .number_type = source->number_type,
                                          .first_plane = plane.index,
                                          .first_line = line.index,
                                          .lines = count,
                                          .columns = columns},
                          &part);
        }
    }
    return true;
}

typedef struct {
    Stack stack;
    InputFile file;
    int64_t offset;
    NumberType number_type;
} PlainStack;

static int64_t bytes_before(const PlainStack *plain, int plane, int line) {
    return ((int64_t)plane * plain->stack.lines + line) * plain->stack.columns * plain->number_type.bytes;
}

static int64_t line_offset(const Stack *stack, int plane, int line) {
    const PlainStack *plain = (const PlainStack *)stack;
    return plain->offset + bytes_before(plain, plane, line);
}

static bool check_plane(const Stack *stack, int plane, Error *error) {
    if (((const PlainStack *)stack)->offset >= 0) return true;
    return FAIL(error, STATUS_INPUT, "%s: frame %d was never written, nor any other; the scan did not finish",
                stack->name, plane);
}

static bool read_pixels(const Stack *stack, const StackRead *read, Decoder *decoder, Error *error) {
    const PlainStack *plain = (const PlainStack *)stack;
    if (!check_plane(stack, read->planes.picks[0].index, error)) return false;
    const PlainLines source = {.stack = stack,
                               .file = &plain->file,
                               .descriptor = input_file_begin_reads(&plain->file, error),
                               .number_type = plain->number_type,
                               .line_offset = line_offset};
    bool ok = source.descriptor >= 0;
    for (int p = 0; ok && p < read->planes.count; p++)
        ok = plain_read_plane(&source, read, read->planes.picks[p], decoder, error);
    return input_file_end_reads(&plain->file, source.descriptor, error) && ok;
}

static void visit_extents(const Stack *stack, ExtentVisitor *visit, void *context) {
    const PlainStack *plain = (const PlainStack *)stack;
    if (plain->offset >= 0)
        visit(context, (FileExtent){&plain->file, plain->offset, bytes_before(plain, stack->planes, 0)});
}

static void release(Stack *stack) {
    input_file_close(&((PlainStack *)stack)->file);
}

Stack *plain_stack_open(const char *name, const char *path, int64_t offset, const uint64_t shape[3],
                        NumberType number_type, bool hold_file, Error *error) {
    static const StackMethods methods = {
        .read = read_pixels, .check_plane = check_plane, .visit_extents = visit_extents, .release = release};
    PlainStack *plain = stack_create(sizeof *plain, &methods, name, error);
    if (!plain) return NULL;
    Stack *stack = &plain->stack;
    plain->offset = offset;
    plain->number_type = number_type;
    stack->type = number_type_to_pixel(number_type);
    stack->scratch_bytes = PLAIN_SCRATCH_BYTES;
    stack_describe(stack, "%s, contiguous", number_type_name(number_type));
    if (!stack_set_shape(stack, shape[0], shape[1], shape[2], error) || !input_file_open(&plain->file, path, error) ||
        (offset >= 0 &&
         !input_file_holds(&plain->file, (uint64_t)offset, (uint64_t)bytes_before(plain, stack->planes, 0), error))) {
        stack_destroy(stack);
        return NULL;
    }
    if (!hold_file) input_file_drop_descriptor(&plain->file);
    return stack;
}
