/* The one interface to stored frames, whatever contains them: an array of planes x lines x columns, as it is stored.
 * A plane is a frame, or in sinogram order a detector row. */
#pragma once

#include "base/heap.h"
#include "scan/codecs/codecs.h"
#include "scan/stack/input_file.h"
#include "scan/stack/number_type.h"

/* Plane or line `index` of the stack goes to position `slot` of the destination. */
typedef struct {
    int index, slot;
} Pick;

typedef struct {
    const Pick *picks; /* by ascending index */
    int count;
    int64_t stride; /* bytes from one slot to the next */
} Picks;

/* The part of a stack to read, and where it goes. */
typedef struct {
    Picks planes, lines;
    int first_column, columns;
    PixelType type;  /* the stack's, or a wider one */
    uint8_t *pixels; /* first_column of slots 0, 0 */
    bool large;      /* with the other parts, too large to stay in the processor's cache */
} StackRead;

/* A stretch of a file that holds pixels, compressed or not. */
typedef struct {
    const InputFile *file;
    int64_t offset, bytes;
} FileExtent;

typedef void ExtentVisitor(void *context, FileExtent extent);

typedef struct Stack Stack;
typedef struct ReadPlan ReadPlan;

typedef struct {
    /* One of these two: a stack reads from files, on any thread, or passes the read on to other stacks. */
    bool (*read)(const Stack *stack, const StackRead *read, Decoder *decoder, Error *error);
    bool (*delegate)(const Stack *stack, const StackRead *read, ReadPlan *plan, Error *error);
    /* Fails if part of the plane was never written. NULL where a stack that opens is whole. */
    bool (*check_plane)(const Stack *stack, int plane, Error *error);
    /* In an order that does not depend on where the extents lie. */
    void (*visit_extents)(const Stack *stack, ExtentVisitor *visit, void *context);
    /* Frees what the container holds besides the Stack and its heap. */
    void (*release)(Stack *stack);
} StackMethods;

/* The first member of each container's own structure. */
struct Stack {
    const StackMethods *methods;
    char *name;       /* for messages */
    char storage[96]; /* "uint16, chunks of 1 x 64 x 2048, deflate" */
    int planes, lines, columns;
    PixelType type;
    float fill;                    /* what a pixel reads as if it was never written; may be NAN */
    int block_planes, block_lines; /* a block, such as a chunk or strip, can only be decoded whole */
    int64_t scratch_bytes;         /* of a thread that reads */
    uint64_t arrangement;          /* a hash of whatever decides the pixels besides the extents and the shape */
    Heap heap;                     /* freed with the stack */
};

/* Zeroed memory of `bytes` that starts with a Stack, whose blocks are single lines. */
void *stack_create(size_t bytes, const StackMethods *methods, const char *name, Error *error) MUST_CHECK;
void stack_destroy(Stack *stack);

/* Both refuse a shape beyond the limits. */
bool stack_check_shape(const char *name, uint64_t planes, uint64_t lines, uint64_t columns, Error *error) MUST_CHECK;
bool stack_set_shape(Stack *stack, uint64_t planes, uint64_t lines, uint64_t columns, Error *error) MUST_CHECK;
void stack_describe(Stack *stack, const char *format, ...) PRINTF_LIKE(2);
bool stack_check_plane(const Stack *stack, int plane, Error *error) MUST_CHECK;

/* The picks from `first` on that share its block of `block` indices. */
Picks picks_in_block(const Picks *picks, int first, int block);

static inline uint8_t *stack_read_line(const StackRead *read, Pick plane, Pick line) {
    return read->pixels + plane.slot * read->planes.stride + line.slot * read->lines.stride;
}

/* Decoded numbers of a box of the stack. */
typedef struct {
    const uint8_t *numbers;
    NumberType number_type;
    int first_plane, first_line, first_column;
    int lines, columns;
} DecodedBlock;

/* Delivers the selected columns that the block has. It must have all selected planes and lines. */
void block_deliver(const DecodedBlock *block, const StackRead *read);
