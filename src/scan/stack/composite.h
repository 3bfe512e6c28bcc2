/* A stack put together from pieces of other stacks. */
#pragma once

#include "scan/stack/stack.h"

/* Ascending indices along one axis. */
typedef struct {
    int first, count;
    int *list; /* NULL when they are consecutive */
} Indices;

enum { STACK_PLANES, STACK_LINES, STACK_COLUMNS, STACK_AXES };

/* Equal counts on both sides; the columns are consecutive. */
typedef struct {
    const Stack *source;
    Indices from[STACK_AXES], to[STACK_AXES];
} Piece;

typedef struct Composite Composite;

/* `kind` goes into the description. A composite is a Stack, and is destroyed as one. */
Composite *composite_create(const char *name, const char *kind, const uint64_t shape[3], Error *error) MUST_CHECK;

/* The composite owns the source, or the piece's lists, from then on, also after a failure. */
bool composite_add_source(Composite *composite, Stack *source, Error *error) MUST_CHECK;
bool composite_add_piece(Composite *composite, Piece *piece, Error *error) MUST_CHECK;
bool composite_finish(Composite *composite, Error *error) MUST_CHECK;

void piece_release(Piece *piece);
