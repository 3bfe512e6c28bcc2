/* Streams slices from a scan to a sink: per worker a reading and a computing thread, and writers shared by all. */
#pragma once

#include <stdio.h>

#include "pipeline/work.h"

bool pipeline_run(const Work *work, Resources *resources, Error *error) MUST_CHECK;

/* Fails as pipeline_run() would if the work does not fit the memory. */
bool pipeline_check_memory(const Work *work, Resources *resources, Error *error) MUST_CHECK;

/* Prints how the work would be divided, and its memory. */
bool pipeline_describe(const Work *work, Resources *resources, FILE *stream, Error *error) MUST_CHECK;

/* Keeps in the cache, if they fit, the rows that the work will read and the `extra` ones. Another run of the pipeline
 * then needs no file. It leaves at least `spare_bytes` of the cap free. */
bool pipeline_hold_rows(const Work *work, const int *extra, int extra_count, int64_t spare_bytes, Resources *resources,
                        Error *error) MUST_CHECK;
