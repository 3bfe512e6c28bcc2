/* The sections of the report, in the order of the page. Each prints its heading and what stands under it. */
#pragma once

#include <jansson.h>

#include "volume/preview.h"
#include "volume/scan_summary.h"

void section_findings(FILE *page, const json_t *record, bool examined);
bool section_volume(FILE *page, const Cuts *cuts, Error *error) MUST_CHECK;

/* `scan` may be NULL. */
bool section_scan(FILE *page, const json_t *record, const ScanSummary *scan, Error *error) MUST_CHECK;

/* Nothing unless the record has residuals. */
bool section_iterations(FILE *page, const json_t *record, Error *error) MUST_CHECK;

/* For a time series, in place of all the above. */
void section_steps(FILE *page, const json_t *record);
void section_parameters(FILE *page, const json_t *record);
void section_times(FILE *page, const json_t *record);

/* NULL unless the member is there and is a string. */
static inline const char *member_text(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}
