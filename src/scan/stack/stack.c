#include "scan/stack/stack.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

void *stack_create(size_t bytes, const StackMethods *methods, const char *name, Error *error) {
    Stack *stack = allocate(1, bytes, error);
    if (!stack) return NULL;
    *stack = (Stack){.methods = methods, .block_planes = 1, .block_lines = 1};
    stack->name = HEAP_PRINTF(&stack->heap, error, "%s", name);
    if (stack->name) return stack;
    free(stack);
    return NULL;
}

void stack_destroy(Stack *stack) {
    if (!stack) return;
    stack->methods->release(stack);
    heap_free(&stack->heap);
    free(stack);
}

bool stack_check_shape(const char *name, uint64_t planes, uint64_t lines, uint64_t columns, Error *error) {
    if (planes > MAX_FRAMES || lines > MAX_ROWS || columns > MAX_COLUMNS)
        return FAIL(error, STATUS_INPUT,
                    "%s claims %llu x %llu x %llu pixels, beyond the limit of %d frames x %d rows x %d columns; if "
                    "the file is not damaged, split it",
                    name, (unsigned long long)planes, (unsigned long long)lines, (unsigned long long)columns,
                    MAX_FRAMES, MAX_ROWS, MAX_COLUMNS);
    return true;
}

bool stack_set_shape(Stack *stack, uint64_t planes, uint64_t lines, uint64_t columns, Error *error) {
    if (!stack_check_shape(stack->name, planes, lines, columns, error)) return false;
    stack->planes = (int)planes;
    stack->lines = (int)lines;
    stack->columns = (int)columns;
    return true;
}

void stack_describe(Stack *stack, const char *format, ...) {
    const size_t used = strlen(stack->storage);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(stack->storage + used, sizeof stack->storage - used, format, arguments);
    va_end(arguments);
}

bool stack_check_plane(const Stack *stack, int plane, Error *error) {
    return !stack->methods->check_plane || stack->methods->check_plane(stack, plane, error);
}

Picks picks_in_block(const Picks *picks, int first, int block) {
    const int64_t stop = ((int64_t)picks->picks[first].index / block + 1) * block;
    int end = first + 1;
    while (end < picks->count && picks->picks[end].index < stop) end++;
    return (Picks){picks->picks + first, end - first, picks->stride};
}

void block_deliver(const DecodedBlock *block, const StackRead *read) {
    const int first = max_int(block->first_column, read->first_column);
    const int stop = min_int(block->first_column + block->columns, read->first_column + read->columns);
    if (first >= stop) return;
    const int64_t skipped_bytes = (int64_t)(first - read->first_column) * pixel_bytes(read->type);
    for (int p = 0; p < read->planes.count; p++)
        for (int l = 0; l < read->lines.count; l++) {
            const Pick plane = read->planes.picks[p], line = read->lines.picks[l];
            const int64_t row =
                (int64_t)(plane.index - block->first_plane) * block->lines + line.index - block->first_line;
            const int64_t start = row * block->columns + first - block->first_column;
            convert_to_pixels(block->number_type, block->numbers + start * block->number_type.bytes, stop - first,
                              read->type, stack_read_line(read, plane, line) + skipped_bytes);
        }
}
