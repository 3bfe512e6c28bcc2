/* How long each stage of a run took, call by call. A stage is known by its name, a string that is never freed. */
#pragma once

#include "base/error.h"

typedef struct Timings Timings;

Timings *timings_create(Error *error) MUST_CHECK;
void timings_destroy(Timings *timings);

/* From any thread; either pointer may be NULL. Stages are listed in the order in which they are first named, and
 * timings_declare() names one whose time is known only later. */
void timings_add(Timings *timings, const char *name, double seconds);
void timings_declare(Timings *timings, const char *name);

typedef struct {
    const char *name; /* NULL past the last stage */
    double seconds;
} StageTotal;
StageTotal timings_total(const Timings *timings, int index);

/* The table of --verbose. */
void timings_log(Timings *timings);
