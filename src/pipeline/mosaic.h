/* Joins tiles into slices. Each tile streams through all the slices in turn, so the earlier ones wait in a nameless
 * scratch file beside the output, which is emptied again as the last tile completes each slice. */
#ifndef RECON_PIPELINE_MOSAIC_H
#define RECON_PIPELINE_MOSAIC_H

#include "pipeline/pipeline.h"

typedef struct {
    const Plan *plan;
    Sink whole;
    Window tile; /* the one being made */
    int file;
    char folder[MAX_PATH_BYTES];
    int64_t *clipped;          /* per slice */
    void *slices[MAX_WRITERS]; /* per writer */
} Mosaic;

/* Call mosaic_close() either way. */
bool mosaic_open(Mosaic *mosaic, const Plan *plan, Sink whole, int writers, Error *error) MUST_CHECK;

/* Takes the current tile. The one at the slice's far corner must come last. */
Sink mosaic_sink(Mosaic *mosaic);
void mosaic_close(Mosaic *mosaic);

#endif
