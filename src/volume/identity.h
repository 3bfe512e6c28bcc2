/* Whether a record describes the run that is asked for. */
#pragma once

#include "volume/record.h"

typedef struct {
    bool same_scan;
    char differences[2048]; /* in parameters and side files, for a message; "" when there are none */
} Comparison;

/* The members of a record that identify its run, or NULL. */
json_t *identity_describe(const OutputRequest *request, const Settings *resolved, const AutoValues *values,
                          Error *error) MUST_CHECK;

bool identity_compare(const Record *record, const OutputRequest *request, Comparison *comparison,
                      Error *error) MUST_CHECK;

/* Whether this recon, with the record's automatic values, computes the slices as the record's did. */
bool identity_same_arithmetic(const Record *record, const OutputRequest *request, bool *same, Error *error) MUST_CHECK;

/* Whether the scan's files were written again since the record was made. Once slices have come from both states of
 * the files, which identity_note_mixed_input() notes, that is so for any scan. */
bool identity_input_touched(const Record *record, const Scan *scan);
bool identity_note_mixed_input(Record *record, Error *error) MUST_CHECK;

/* The path of the scan when the record was made. */
const char *identity_input_path(const Record *record);

/* A digest of recon.ini tells recon's own copy from one that a user has edited since. */
bool identity_note_parameter_text(Record *record, Bytes text, Error *error) MUST_CHECK;
bool identity_has_parameter_text(const Record *record, Bytes text);
