/* center = auto: corrects a few rows of the whole detector on the host, and searches them. */
#ifndef RECON_RUN_AXIS_H
#define RECON_RUN_AXIS_H

#include "pipeline/pipeline.h"

void axis_mark_rows(const Plan *plan, bool *rows);
bool axis_find(const Plan *plan, const Resources *resources, double *center, Error *error) MUST_CHECK;

#endif
