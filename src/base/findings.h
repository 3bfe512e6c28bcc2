/* What a run has learnt about its scan or its result. docs/findings.md explains each code. */
#pragma once

#include <math.h>

#include "base/error.h"

typedef enum {
    /* Warnings: the volume may be wrong. */
    FINDING_VIEWS_WITHOUT_BEAM,
    FINDING_VIEWS_SATURATED,
    FINDING_VIEWS_REPEATED,
    FINDING_FLATS_SATURATED,
    FINDING_FLATS_NOT_EMPTY,
    FINDING_EXPOSURE_MISMATCH,
    FINDING_ANGLES_DOUBTFUL,
    FINDING_MISSING_WEDGE,
    FINDING_CENTER_DOUBTFUL,
    FINDING_SAMPLE_MOVED,
    FINDING_AXIS_TILTED,
    FINDING_TILT_DOUBTFUL,
    FINDING_GEOMETRY_IGNORED,
    FINDING_INPUT_TOUCHED,
    /* Notes. */
    FINDING_SAMPLE_WIDER_THAN_FIELD,
    FINDING_OPAQUE_PIXELS,
    FINDING_BAD_PIXELS,
    FINDING_ZINGERS,
    FINDING_CLIPPED_VOXELS,
    FINDING_VIEWS_LEFT_OUT,
    FINDING_CODES
} FindingCode;

typedef struct {
    FindingCode code;
    const char *message; /* what was seen, what it does to the volume, and the key that helps */
    const int *views;    /* ascending, numbered as input.exclude counts them */
    int view_count;
    bool has_value;
    double value;
    char remedy[64];    /* "section.key = value", if that mends it: --inspect then sets the key */
    bool plain_warning; /* a note that is printed as a warning, without its code: scripts look for that line */
} Finding;

const char *finding_name(FindingCode code);

static inline bool finding_is_warning(FindingCode code) {
    return code < FINDING_SAMPLE_WIDER_THAN_FIELD;
}

/* Prints a finding with this message, and keeps a copy for the run's record. A repeated one is dropped. Without memory
 * for the copy, it is only printed. Not for the pipeline's threads. */
void finding_report(Finding finding, const char *format, ...) PRINTF_LIKE(2);

/* Those of this thread since its last reset, in the order in which they were reported; NULL past the last. */
const Finding *finding_at(int index);
int finding_count(void);

/* The finding of this process whose line the warning is, or NULL. */
const Finding *finding_in(const char *warning);

void findings_reset(void);
