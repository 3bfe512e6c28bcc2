/* How long each stage took, call by call. Any thread may add. */
#ifndef RECON_BACKEND_TIMINGS_H
#define RECON_BACKEND_TIMINGS_H

#include "base/error.h"

typedef enum {
    STAGE_OPEN,
    STAGE_CENTER,
    STAGE_START,
    STAGE_SAMPLE,
    STAGE_ALLOCATE,
    STAGE_READ,
    STAGE_UPLOAD,
    STAGE_NORMALISE,
    STAGE_ZINGERS,
    STAGE_BINNING,
    STAGE_BEAM,
    STAGE_PHASE,
    STAGE_UNSHARP,
    STAGE_LOGARITHM,
    STAGE_RINGS,
    STAGE_FILTER,
    STAGE_BACKPROJECT,
    STAGE_DENOISE,
    STAGE_CONVERT,
    STAGE_DOWNLOAD,
    STAGE_WRITE,
    STAGE_COUNT,
    STAGE_NONE = STAGE_COUNT
} Stage;

typedef struct Timings Timings;

Timings *timings_create(Error *error) MUST_CHECK;
void timings_destroy(Timings *timings);

/* `timings` may be NULL, and `stage` STAGE_NONE. */
void timings_add(Timings *timings, Stage stage, double seconds);

const char *stage_name(Stage stage);
double timings_total(const Timings *timings, Stage stage);

/* The table of --verbose. */
void timings_log(Timings *timings);

#endif
