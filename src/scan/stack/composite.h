/* A stack put together from pieces of other stacks. */
#pragma once

#include "scan/stack/stack.h"

/* Ascending indices along one axis. */
typedef struct {
    int first, count;
    int *list; /* NULL when they are consecutive */
} Indices;

enum { STACK_PLANES, STACK_LINES, STACK_COLUMNS, STACK_AXES };

/* Takes `from` of the source `to` the composite. Both have equal counts and consecutive columns, and their lists lie in
 * the composite's heap. */
typedef struct {
    const Stack *source;
    Indices from[STACK_AXES], to[STACK_AXES];
} Piece;

typedef struct Composite Composite;

/* `kind` goes into the description. A composite is a Stack, and is destroyed as one. */
Composite *composite_create(const char *name, const char *kind, const uint64_t shape[3], Error *error) MUST_CHECK;

/* The composite owns the source from then on, also after a failure. */
bool composite_add_source(Composite *composite, Stack *source, Error *error) MUST_CHECK;
bool composite_add_piece(Composite *composite, const Piece *piece, Error *error) MUST_CHECK;
bool composite_finish(Composite *composite, Error *error) MUST_CHECK;
