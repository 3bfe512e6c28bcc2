/* Streams slices from a scan to a sink: per worker a reading and a computing thread, and writers shared by all. */
#pragma once

#include <stdio.h>

#include "pipeline/work.h"

bool pipeline_run(const Work *work, Resources *resources, Error *error) MUST_CHECK;

/* Fails as pipeline_run() would if the work does not fit the memory. */
bool pipeline_check_memory(const Work *work, Resources *resources, Error *error) MUST_CHECK;

/* Prints how the work would be divided, and its memory. */
bool pipeline_describe(const Work *work, Resources *resources, FILE *stream, Error *error) MUST_CHECK;
