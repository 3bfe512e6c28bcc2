/* An open scan, whatever its format: its size, its angles and what it states about itself. */
#pragma once

#include "base/pixels.h"
#include "params/settings.h"

/* A frame is one exposure of the detector: a view of the sample, a flat (open beam) or a dark (no beam). */
typedef enum { FRAMES_VIEWS, FRAMES_FLATS, FRAMES_DARKS, FRAME_KINDS } FrameKind;

static inline const char *frame_kind_name(FrameKind kind) {
    return kind == FRAMES_VIEWS ? "views" : kind == FRAMES_FLATS ? "flats" : "darks";
}

typedef struct {
    int count;
    PixelType type;
    /* A read decodes whole groups of this many rows, from stored row 0: 1 for plain data, `rows` for frames that are
     * compressed whole. The caller then asks for tall bands. */
    int rows_decoded_together;
    int frames_decoded_together; /* the same across frames: 1 unless compressed blocks span several */
} FrameSet;

/* Something that a scan states about its geometry, and that the reconstruction does not take from it. */
typedef struct {
    const char *place; /* the data set; NULL if none states it */
    double value;
} Statement;

typedef struct {
    Statement columns_flipped, rows_flipped;
    Statement detector_turn_deg; /* about the beam, besides those flips */
    Statement source_distance_um;
    const char *position_places[3]; /* the data sets of the sample's position along the file's x, y and z, or NULL */
    double *positions_um[3];        /* per view */
} StatedGeometry;

/* What is known of an input that is itself a result: a volume, or corrected sinograms. */
typedef struct {
    bool recorded;                 /* recon.json describes it */
    double level_zero, level_step; /* integer level n stands for zero + n step; the step is 0 if it stands for n */
    bool per_cm;
    int binning;             /* the detector's pixels along the side of one of its own */
    int first_row, row_step; /* its row i bears the number first_row + i row_step */
    /* Of sinograms, in their own columns. */
    double center;                                           /* NAN if unknown */
    double source_distance_mm, center_row, laminography_deg; /* NAN if the beam had none */
    const double *shifts;                                    /* per view; may be NULL */
    float opaque_level; /* line integrals from this one up were held at the least transmission */
} Origin;

typedef struct ScanSources ScanSources;

typedef struct {
    int rows, columns;
    FrameSet frames[FRAME_KINDS]; /* all of them: input.views and input.exclude apply later */
    double *angles;               /* radians, without geometry.angle_offset_deg; an unused view may have NAN */
    int *views_before_flat;       /* per flat, the views taken before it; flats with equal numbers form a series */
    Order order;                  /* never auto */
    Values values;                /* never auto */
    Flip flip; /* never auto; reads deliver the flipped frames, and all rows and columns count in them */
    double pixel_size_um, energy_kev, propagation_distance_mm; /* as the scan states them, or NAN */
    bool pixel_is_at_detector;                                 /* else at the sample; a cone makes the two differ */
    StatedGeometry stated;
    Origin origin;
    /* Changes when the input does; the same on every node, and after the files are moved or copied. */
    char fingerprint[33];
    /* The same, of the views' stored pixels alone: other angles, flats or darks leave it as it is. */
    char views_fingerprint[33];
    char write_stamp[33]; /* changes whenever a file of the scan is written again, or copied without its times */
    int64_t scratch_bytes_per_thread; /* the most that one pool thread holds during a read */
    ScanSources *sources;
} Scan;

static inline bool scan_flips(const Scan *scan, Flip direction) {
    return scan->flip == direction || scan->flip == FLIP_BOTH;
}

/* From a row of the flipped frames to the stored one, or back. */
static inline int scan_stored_row(const Scan *scan, int row) {
    return scan_flips(scan, FLIP_VERTICAL) ? scan->rows - 1 - row : row;
}

void scan_close(Scan *scan);

/* Else a plane of zeros is one that was never written. */
static inline bool scan_may_hold_zeros(const Scan *scan) {
    return scan->values == VALUES_LINE_INTEGRALS || scan->values == VALUES_VOLUME;
}
