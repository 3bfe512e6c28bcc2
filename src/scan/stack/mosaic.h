/* A stack put together from pieces of other stacks. */
#ifndef RECON_SCAN_STACK_MOSAIC_H
#define RECON_SCAN_STACK_MOSAIC_H

#include "scan/stack/stack.h"

/* Ascending indices along one axis. */
typedef struct {
    int first, count;
    int *list; /* NULL when they are consecutive */
} Span;

enum { AXIS_PLANES, AXIS_LINES, AXIS_COLUMNS, STACK_AXES };

/* Equal counts on both sides; the columns are consecutive. */
typedef struct {
    const Stack *source;
    Span from[STACK_AXES], to[STACK_AXES];
} Piece;

typedef struct Mosaic Mosaic;

/* `kind` goes into the description. A mosaic is a Stack, and is destroyed as one. */
Mosaic *mosaic_create(const char *name, const char *kind, const uint64_t shape[3], Error *error) MUST_CHECK;

/* The mosaic owns the source, or the piece's lists, from then on, also after a failure. */
bool mosaic_add_source(Mosaic *mosaic, Stack *source, Error *error) MUST_CHECK;
bool mosaic_add_piece(Mosaic *mosaic, Piece *piece, Error *error) MUST_CHECK;
bool mosaic_finish(Mosaic *mosaic, Error *error) MUST_CHECK;

void piece_release(Piece *piece);

#endif
