/* A scan while it is being opened. Its format adds frames to it, with notes of what it found and assumed. */
#pragma once

#include "base/pool.h"
#include "scan/sources.h"

#define SINOGRAM_REMEDY "; if the scan's images are sinograms, set input.order = sinograms"

enum { MAX_NOTES = 16, MAX_NEEDS = 4, FRAME_UNUSED = FRAME_KINDS };

/* A key of [input] without which the scan cannot be reconstructed. */
typedef struct {
    const char *key;
    Error reason;
} Need;

/* The values of input.path, input.flats and input.darks that would sort a mixed folder out; "" where none does. */
typedef struct {
    bool mixed;
    char patterns[FRAME_KINDS][MAX_PATH_BYTES];
} Sorting;

static inline const char *frame_kind_key(FrameKind kind) {
    return kind == FRAMES_VIEWS ? "input.path" : kind == FRAMES_FLATS ? "input.flats" : "input.darks";
}

typedef struct {
    const InputSettings *input;
    Pool *pool;
    Scan *scan;
    const struct ScanFormat *format; /* of input.path */
    void *file;                      /* what that format keeps while the scan is opened */
    int stored_frames;               /* of the views' stack, keyed flats and darks included */
    uint8_t *kinds;                  /* per stored frame: a FrameKind or FRAME_UNUSED; NULL without an image key */
    int *flat_places;                /* per flat, the views taken before it; NULL unless their names say */
    bool maybe_sinograms;            /* the views are taken as projections only because nothing says otherwise */
    Sorting sorting;
    char notes[MAX_NOTES][1024];
    int note_count;
    Need needs[MAX_NEEDS];
    int need_count;
} ScanBuilder;

ScanBuilder *builder_create(const InputSettings *input, Pool *pool, Error *error) MUST_CHECK;

/* Also closes builder->scan, unless the caller has taken it and left NULL. */
void builder_destroy(ScanBuilder *builder);

/* As allocate(), but freed with the scan. */
void *builder_allocate(const ScanBuilder *builder, int count, size_t element_size, Error *error) MUST_CHECK;

void builder_note(ScanBuilder *builder, const char *label, const char *format, ...) PRINTF_LIKE(3);
void builder_need(ScanBuilder *builder, const char *key, const Error *reason);

/* Frames as a format finds them. */
typedef struct {
    const Stack *stack;
    Order order;          /* as the file states it, or auto */
    bool pages;           /* the planes are pictures of their own, so in doubt each is a frame */
    const uint8_t *kinds; /* per stored frame; NULL if all are of the kind asked for */
    const char *where;    /* for notes and messages */
} StoredFrames;

/* The scan owns the stack from then on. Passes on NULL. */
const Stack *builder_keep_stack(ScanBuilder *builder, Stack *stack);

/* Takes the detector's size and `stored_frames` from the views' stack. builder_add_views() follows. */
bool builder_set_shape(ScanBuilder *builder, const StoredFrames *views, Error *error) MUST_CHECK;
bool builder_add_views(ScanBuilder *builder, const StoredFrames *views, Error *error) MUST_CHECK;

/* Add flats or darks: the first from a stack of their own, the second from the views' stack, by builder->kinds. */
bool builder_add_references(ScanBuilder *builder, FrameKind kind, const StoredFrames *frames, Error *error) MUST_CHECK;
bool builder_add_keyed(ScanBuilder *builder, FrameKind kind, Error *error) MUST_CHECK;

bool range_has(const Range *range, int index);

/* By input.views and input.exclude. */
bool view_is_used(const InputSettings *input, int view);
