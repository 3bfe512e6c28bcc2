/* The findings and warnings in a record. They belong to the folder: each process adds only what the record lacks. */
#pragma once

#include "base/findings.h"
#include "volume/record.h"

/* False for a record that only a release without findings has written. */
bool record_has_findings(const Record *record);

/* Adds this process's findings, in the order of their codes, and its warnings from number `first_warning` on.
 * Processes repeat one another's findings, perhaps in other words, as for a scan that has moved. So the record never
 * gets more findings of a code than one process had. */
bool record_add_findings(Record *record, int first_warning, Error *error) MUST_CHECK;

/* Removes the findings of a code, with their lines among the warnings. */
void record_drop_findings(Record *record, FindingCode code);

/* Gives finding_report() the findings that other processes stored. */
bool record_report_findings(const Record *record, Error *error) MUST_CHECK;
