/* Keeps the sinograms that a method has prepared until no later slab needs them, so that each is made once. They roll
 * through a buffer on the device. Where that does not fit, they roll through a scratch file, and a slab gets them a
 * chunk of views at a time. */
#pragma once

#include "pipeline/corrector.h"
#include "pipeline/scratch.h"

typedef struct {
    Corrector *corrector;
    Method *method;
    int end;         /* of the sinograms made so far */
    int chunk_views; /* 0 if `held` has all views */
    Planes held;
    Planes fresh; /* on their way to the file, which is laid out like these with the capacity of `held` */
    Scratch scratch;
    void *piece; /* host memory between the device and the file */
} Prepared;

/* The host memory that it takes with chunks, beside the arena's. */
enum { PREPARED_PIECE_BYTES = 1 << 18 };

/* The corrector and the method have their buffers already. */
void prepared_reserve(Prepared *prepared, Corrector *corrector, Method *method, int chunk_views, Arena *arena);

/* Call prepared_close() either way. */
bool prepared_open(Prepared *prepared, Error *error) MUST_CHECK;
void prepared_close(Prepared *prepared);

/* Makes the sinograms that are missing, and runs the method on them. `job` lacks its sinograms and views. */
bool prepared_run(Prepared *prepared, MethodJob job, Error *error) MUST_CHECK;
