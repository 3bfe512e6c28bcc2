/* The output folder of a time series. It has the record, recon.ini and lock of any output folder, so it is owned,
 * resumed and replaced by the same rules. In place of slices it holds the folders of its steps. Calls in order: open,
 * published_values, publish, finish, close. */
#pragma once

#include "volume/request.h"
#include "volume/time_step.h"

typedef struct SeriesFolder SeriesFolder;

/* Refuses a folder that belongs to another run, and changes nothing. The request needs no arithmetic, which is a matter
 * of each step. The steps outlive the result. */
SeriesFolder *series_folder_open(const OutputRequest *request, TimeStep *steps, int count, Error *error) MUST_CHECK;

/* True when an earlier process of this series has published its values. */
bool series_folder_published_values(const SeriesFolder *series, AutoValues *values);

/* Publishes `values` with this thread's findings, in place of any earlier result. If another process was first,
 * `values` becomes its. */
bool series_folder_publish(SeriesFolder *series, AutoValues *values, Error *error) MUST_CHECK;

/* Gives finding_report() the published findings of severity warning, which hold for every step. From any thread. */
void series_folder_report_doubts(const SeriesFolder *series);

/* Reads what each step's folder holds into the steps, the record and the report. Before the call, `complete` marks the
 * steps that this process has been through. Not in a dry run. */
bool series_folder_finish(SeriesFolder *series, Error *error) MUST_CHECK;
bool series_folder_is_complete(const SeriesFolder *series);
bool series_folder_has_report(const SeriesFolder *series);

void series_folder_close(SeriesFolder *series);
