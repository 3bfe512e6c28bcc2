/* Everything about a run that both back ends share, computed once on the host. */
#ifndef RECON_PLAN_PLAN_H
#define RECON_PLAN_PLAN_H

#include "scan/scan.h"
#include "stages/filter.h"
#include "stages/normalise.h"
#include "stages/tv.h"

/* The part of the scan that is used. */
typedef struct {
    int views;
    int *frames;    /* per view, its number in the scan */
    double *angles; /* radians, with the offset */
    double *shifts; /* unbinned pixels */
    int binning;
    int binned_rows;         /* of the whole detector */
    int first_column, width; /* unbinned; binned */
    int slices, row_step;
    int *slice_rows; /* binned detector rows, ascending */
    /* Denoising treats each run of this many slices as a volume of its own. It is `slices`, except in a sample. */
    int stack_height;
} Selection;

/* Which flats and darks count, and how they become each view's references. */
typedef struct {
    int flat_count, dark_count;
    int *flats, *darks;
    int series_count;
    int *series_ends; /* per series, the end of its part of `flats` */
    bool median;
    float open_beam;  /* the flat, when there are none */
    float least_beam; /* as in NormaliseJob */
    FlatMix *mix;     /* per view */
} References;

typedef struct {
    int radius;
    float *values; /* 2 radius + 1 */
} Taps;

typedef struct {
    bool beam;
    int air_count;
    int *air_columns;
    float phase_strength; /* as in PhaseJob */
    int phase_margin;
    Taps unsharp;
    /* For rings: [harmonic][view] to analyse, and [view][harmonic] to subtract. */
    int harmonics;
    float *analysis, *synthesis;
    Taps wavelet_low_pass;
} Corrections;

typedef struct {
    int size, width, height; /* of the whole slice; of the region */
    Circle mask;
    Circle computed; /* wider than the mask where a Gaussian reads across its rim */
    Overlap overlap;
    int first_bin, bins; /* the filtered columns that rays read */
    Ray *rays;           /* per view */
    ViewWeight *weights; /* per view */
    float scale;         /* of the weighted sum: the largest view's angle, and the units */
} Geometry;

typedef struct {
    int length;      /* of the FFT */
    float *response; /* `length` complex numbers, with the FFT pair's 1/length */
    float *ends;     /* per bin, the responses to the view's first and last value */
    float gain;      /* no filtered value is larger than this times the view's largest */
} FilterTables;

typedef struct {
    Settings settings; /* automatic values are filled in as they are found */
    const Scan *scan;
    Selection selection;
    References references;
    Corrections corrections;
    Taps gaussian[3];
    char side_files[33]; /* a digest of the shifts and the filter window */
    double *window;      /* from reconstruction.filter_file, or NULL */
    int window_count;
    Geometry geometry; /* these two need the centre */
    FilterTables filter;
} Plan;

/* All that does not depend on the centre. Reads a few rows of the flats and darks. */
Plan *plan_create(const Settings *settings, const Scan *scan, Pool *pool, Error *error) MUST_CHECK;

/* Completes the plan. May be called again with another centre. */
bool plan_set_center(Plan *plan, const Settings *given, double center, Error *error) MUST_CHECK;
void plan_destroy(Plan *plan);

/* From raw rows straight to line integrals, with the host's copy of the flats' mix. */
NormaliseJob normalise_job(const Plan *plan, Extent extent, Planes raw, Planes references, Planes out);

static inline bool sharpens(const PhaseSettings *phase) {
    return phase->unsharp_sigma_px > 0 && phase->unsharp_amount > 0;
}

static inline bool filters_phase(const Settings *settings) {
    return settings->phase.method == PHASE_PAGANIN || sharpens(&settings->phase);
}

static inline int64_t plan_slice_bytes(const Plan *plan) {
    return (int64_t)plan->geometry.width * plan->geometry.height * voxel_bytes(plan->settings.output.type);
}

/* How far denoising reaches along x, y or z (0 to 2), in pixels. */
int plan_denoise_reach(const Plan *plan, int axis);

/* The step sizes of passes 0 to tv_iterations. */
void plan_tv_steps(const Plan *plan, TvStep *steps);

/* The least length of at least `least` that FFT libraries handle at full speed. */
int fast_fft_length(int least);

#endif
