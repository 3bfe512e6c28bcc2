/* --inspect: prints a commented parameter file for a scan. */
#pragma once

#include <stdio.h>

#include "base/pool.h"
#include "scan/scan.h"

typedef struct {
    bool lacks_angles;
    double step_deg; /* between the views of such a scan, if they are even and show it; else NAN */
    int view_step;   /* every nth view was examined; 0 if even that would take long */
} Survey;

/* Examines the scan and reports its findings, unless input.checks = no. It changes what it measures in `survey`. */
typedef bool Surveyor(const Settings *settings, const Scan *scan, Pool *pool, Survey *survey, Error *error);

bool scan_inspect(const Settings *settings, Pool *pool, Surveyor *survey_scan, FILE *stream, Error *error) MUST_CHECK;
