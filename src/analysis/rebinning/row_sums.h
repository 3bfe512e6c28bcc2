/* In laminography, a point's column is that of a parallel beam, and only its row differs. So a view that is summed over
 * its rows is a parallel one, of the whole sample pressed flat. */
#pragma once

#include "analysis/geometry/opposites.h"

/* Reads views all round the turn, as pictures of line integrals. Holds at most about `room` bytes of frames at a time.
 */
bool row_sums_read(const Sinograms *sampled, int64_t room, Opposites *views, Heap *heap, Error *error) MUST_CHECK;

/* The memory for that. */
int64_t row_sums_bytes(const Input *input);

/* One sinogram of these pairs, summed along an axis with this `tilt`. sinograms_release() is due after a failure too.
 */
bool row_sums_make(const Input *input, const Opposites *views, Span pairs, double tilt, Sinograms *parallel,
                   Error *error) MUST_CHECK;

/* Whether points go round their ellipses on the detector against the way that the angles and the lean give them. */
bool row_sums_turn_backwards(const Input *input, const Opposites *views, double center, bool *backwards,
                             Error *error) MUST_CHECK;
