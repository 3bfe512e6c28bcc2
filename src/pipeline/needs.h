/* Follows what some slices need, back through the denoiser, the method and the corrections to the detector. */
#pragma once

#include "pipeline/work.h"

/* The slices that are reconstructed so that `kept` can be denoised. */
Span slices_with_halo(const Plan *plan, Span kept);

/* The sinograms that the method needs for these slices; the most that it needs for any `slab` of them. */
Span sinograms_needed(const Plan *plan, Span slices);
int most_sinograms_needed(const Plan *plan, int slab);

/* The binned rows of the first of `sinograms`, and of as many more as lie next to one another. */
Span leading_rows(const Plan *plan, Span sinograms);

/* Sets the flag of each detector row that the work needs. `corrections` is the plan's list, or a worker's copy. */
void mark_needed_rows(const Work *work, const Corrections *corrections, bool *rows);
