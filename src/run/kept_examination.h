/* The examination of a time step that was a candidate for the series' values, kept for that step's own run. */
#pragma once

#include "analysis/examination.h"
#include "base/findings.h"

typedef struct {
    Examination *examination; /* NULL if there is none */
    uint64_t digest;
    double center;     /* about which its overlay was drawn */
    Finding *findings; /* those that it reported */
    int finding_count;
} KeptExamination;

/* Notes what a new examination has reported, which is every finding from number `first_finding` on. */
bool kept_examination_note(KeptExamination *kept, Examination *examination, const Input *input, uint64_t digest,
                           int first_finding, Error *error) MUST_CHECK;

/* Hands it over and reports its findings again, if a new one would say the same. Else NULL. */
Examination *kept_examination_take(KeptExamination *kept, const Input *input, uint64_t digest);
