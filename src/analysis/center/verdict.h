/* Judges what an estimator has found, by the numbers in thresholds.h. */
#pragma once

#include "analysis/center/moments.h"

/* From worst to best. The last three give a centre. */
typedef enum { NO_MATCH, AMBIGUOUS, IMPRECISE, STILL_OUTLINE, PARTIAL_MATCH, FULL_MATCH } Verdict;

/* Before refinement. `outline` is outline_match() on the peak. */
Verdict judge_peak(Peak peak, double least_height, Verdict at_best);
Verdict judge_detail_peak(const Views *views, Peak peak, double outline);

/* Whether a peak of what moves is high enough to contest a centre elsewhere. */
bool is_suspect(const Views *views, Peak peak);

/* After it: for pairs that show motion, for pairs that show none, and for a fit by moments. */
Verdict judge_moving_fit(const Views *views, AxisFit fit, double outline, Verdict at_best);
Verdict judge_still_fit(const Views *views, AxisFit fit);
Verdict judge_moment_fit(const Views *views, AxisFit fit, MomentMatch match);

/* The same for summed views, in which a drifting beam cannot be told from what enters and leaves the sum. */
bool is_pinned_by_details(AxisFit fit, Peak peak);

/* Whether neither noise nor a drifting beam can have moved a full turn's fit by a harmful error. */
bool is_pinned(AxisFit fit, MomentMatch match);
