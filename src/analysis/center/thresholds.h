/* Every number by which the centre search accepts, doubts or refuses. The filters' own sizes are beside their code. */
#pragma once

/* The least scan that is searched. */
enum { LEAST_WIDTH = 8 };
static const double LEAST_SPAN_DEG = 160;
static const double FULL_TURN_PAIRED_DEG = 30; /* with opposite views over this range, a scan counts as a full turn */

static const double ROUNDING = 1e-5;   /* differences below this share of a row's level are rounding errors */
static const double MOTION_SIGMAS = 5; /* a row moves if its even and odd views correlate by so many standard errors */

/* A column is shaded if it is so many times noisier than the best lit ones, as it is with about a tenth of their beam.
 * Below the least noise, that of 10^8 photons, a scan is taken for a simulation, whose air is constant too. */
static const double SHADED_NOISE = 4, LEAST_NOISE = 5e-5;
static const double PENUMBRA_SHARE = 0.01; /* of the width, left out beside a shadow */

/* Log likelihood ratios of a match against chance. Chance reaches about 8, the logarithm of the number of columns
 * tried. A small detector cannot give much more, so less will do for a central axis with a FAIR_OUTLINE. */
static const double LEAST_LIKELIHOOD = 15, LEAST_CENTRAL_LIKELIHOOD = 5;
static const double SURE_LIKELIHOOD = 60;   /* for summed views, whose outlines need not agree closely */
static const double SUSPECT_LIKELIHOOD = 3; /* what moves contests the centre with it, at another central column */
static const double LEAD_OVER_RIVAL = 1.5;  /* the highest peak over the next; with less the axis is ambiguous */

/* Correlations of the two sides' outlines. */
static const double NO_OUTLINE = 0.15;    /* the details' likelihood counts for nothing here, and fully when SURE */
static const double FAIR_OUTLINE = 0.6;   /* gives a doubtful centre by itself */
static const double GOOD_OUTLINE = 0.75;  /* below it, a match is weak */
static const double SURE_OUTLINE = 0.85;  /* below it, a full turn's mean view must be symmetric too */
static const double CLOSE_OUTLINE = 0.95; /* below it, a full turn's moments must fit too */
static const double MOVING_OUTLINE_PENALTY = 4; /* on 1 - correlation, where the moving part stands in for the whole */

static const double MOST_ASYMMETRY = 0.1; /* of the mean view's level across the axis, over its contrast */
static const double MOST_MISFIT = 2;      /* the mismatch of a low moment over that of noise */

/* A body that does not move has a contrast of this many times its RMS asymmetry. It also has an edge that would cover
 * that contrast within this share of the width, which a beam's profile lacks. */
static const double BODY_OVER_ASYMMETRY = 8, BODY_EDGE_SHARE = 1.0 / 6;

/* A tilted line has more ways to meet chance peaks, so its likelihood is divided by one number, less the other. */
static const double TILT_HANDICAP = 1.25, TILT_COST = 8;
static const double MOST_SLOPE = 0.05; /* columns per row, about 3 degrees */
static const double SLOPE_SIGMAS = 4;  /* a slope of fewer standard errors is taken as 0 */

/* Standard errors in pixels. Shares are of the detector's width. */
static const double LEAST_DEVIATION = 0.03;                             /* of one row, so that none rules alone */
static const double DOUBTFUL_DEVIATION = 0.25;                          /* above it, the centre is in doubt */
static const double MOST_DEVIATION = 1.5, MOST_DEVIATION_SHARE = 0.005; /* above both, it is refused */

/* A weak match is not in doubt if it cannot be wrong by this many pixels. Noise is allowed so many standard errors in
 * the search's own fit, and so many in a second measurement that confirms it. */
static const double HARMFUL_ERROR = 0.5, NOISE_SIGMAS = 5, CONFIRMING_SIGMAS = 3;

/* Two estimators contradict each other if they are further apart than these pixels plus this share of the width. */
static const double AGREEMENT = 3, AGREEMENT_SHARE = 0.01;
