/* What a sample of rows says about the whole scan: its odd views, its tilt and centre, and the findings of
 * docs/findings.md. */
#pragma once

#include "analysis/exposure.h"
#include "analysis/geometry/checks.h"
#include "analysis/geometry/tilt.h"
#include "pipeline/work.h"
#include "volume/scan_summary.h"

/* Nothing changes it once it is made, and it may outlive the input. */
typedef struct {
    Exposure exposure;
    TiltFit tilt;    /* if it was asked for */
    double tilt_deg; /* what all else was measured with */
    bool has_center;
    CenterFit center;
    Error no_center;     /* why there is none */
    double rough_center; /* of views that are yet to be aligned; NAN if they give none */
    bool has_geometry;
    GeometryVerdict geometry;
    ScanSummary summary;
    Heap heap;
} Examination;

/* The same digest gives the same examination. `tilt_deg` is the one to correct, or NAN to find it. */
uint64_t examination_digest(const Input *input, double tilt_deg);

/* Whether the memory cap has room for one. Warns if not. */
bool examination_fits(const Input *input, const Resources *resources);

/* Reports its findings, unless input.checks = no. When the run can do without it, it is not `needed`, and passes over
 * what it cannot read. The geometry of views that are yet to be aligned is not judged. */
Examination *examination_create(const Input *input, double tilt_deg, const Resources *resources, bool needed,
                                Error *error) MUST_CHECK;
void examination_destroy(Examination *examination);

/* For tilt_deg = auto. */
bool examination_tilt(const Examination *examination, const Input *input, double *tilt_deg, Error *error) MUST_CHECK;

/* For center = auto. */
bool examination_center(const Examination *examination, double *center, Error *error) MUST_CHECK;

/* Where geometry.align starts. */
double examination_rough_center(const Examination *examination, const Input *input);

/* Reports a given centre that the views contradict. */
void examination_check_center(const Examination *examination, const Input *input);
