/* Streams slices from a scan to a sink: per worker a reading and a computing thread, and writers shared by all. */
#pragma once

#include <stdio.h>

#include "pipeline/work.h"

bool pipeline_run(const Work *work, Resources *resources, Error *error) MUST_CHECK;

/* Fails as pipeline_run() would if the work does not fit the memory. */
bool pipeline_check_memory(const Work *work, Resources *resources, Error *error) MUST_CHECK;

/* The largest part of the host's cap, or of a card's free memory, that the plan's whole volume would take, whatever
 * the work's ranges. Infinite if it does not fit. */
double pipeline_fullness(const Work *work, Resources *resources);

/* Prints how the work would be divided, and its memory. */
bool pipeline_describe(const Work *work, Resources *resources, FILE *stream, Error *error) MUST_CHECK;
