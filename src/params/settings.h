/* The checked parameters of one run: plain data, copied by assignment, never changed once a run starts.
 * A number that is `auto` or not given is NAN (real) or 0 (integer). Paths are absolute; "" is not given. */
#pragma once

#include <limits.h>
#include <math.h>

#include "base/sizes.h"

enum { RANGE_OPEN = INT_MAX, MAX_LISTED_RANGES = 1024, MAX_WORKERS = 64 };

/* start:stop:step. `all` is {0, RANGE_OPEN, 1}. */
typedef struct {
    int start, stop, step;
    bool middle; /* input.rows only */
} Range;

typedef struct {
    int count;
    bool automatic; /* input.exclude only: `auto` is among the items */
    Range ranges[MAX_LISTED_RANGES];
} RangeList;

typedef struct {
    int count; /* 0 is `all` */
    int numbers[MAX_WORKERS];
} DeviceList;

/* Where flats, darks or angles are. `/path` is a data set of the scan if it has one of that name, else a file. */
typedef struct {
    bool none;                    /* the keyword `none` */
    char path[MAX_PATH_BYTES];    /* file, folder, pattern or `/path` */
    char dataset[MAX_PATH_BYTES]; /* what follows the colon of `other.h5:/path` */
} Location;

enum { STEPS_NONE = 0, STEPS_HALF_TURNS = -1, STEPS_TURNS = -2 }; /* input.time_steps, unless it is a number of views */

typedef enum { ORDER_AUTO, ORDER_PROJECTIONS, ORDER_SINOGRAMS } Order;
typedef enum { VALUES_AUTO, VALUES_COUNTS, VALUES_TRANSMISSION, VALUES_LINE_INTEGRALS, VALUES_VOLUME } Values;
typedef enum { ANGLE_UNIT_AUTO, ANGLE_UNIT_DEGREES, ANGLE_UNIT_RADIANS } AngleUnit;
typedef enum { FLIP_NONE, FLIP_AUTO, FLIP_HORIZONTAL, FLIP_VERTICAL, FLIP_BOTH } Flip;
typedef enum { CHOICE_AUTO, CHOICE_YES, CHOICE_NO } Choice;
typedef enum { ALIGN_NONE, ALIGN_HORIZONTAL, ALIGN_VERTICAL, ALIGN_BOTH } Align; /* a bit for each direction */
typedef enum { BEAM_PARALLEL, BEAM_CONE } BeamName;
typedef enum { FLAT_AUTO, FLAT_MEAN, FLAT_MEDIAN, FLAT_INTERPOLATED } FlatMethod;
typedef enum { BEAM_NONE, BEAM_BORDERS } BeamCorrection;
typedef enum { RINGS_NONE, RINGS_MEAN, RINGS_STRIPES, RINGS_WAVELET } Rings;
typedef enum { PHASE_NONE, PHASE_PAGANIN } PhaseMethod;
typedef enum {
    FILTER_RAMP,
    FILTER_SHEPP_LOGAN,
    FILTER_COSINE,
    FILTER_HAMMING,
    FILTER_HANN,
    FILTER_PARZEN,
    FILTER_BUTTERWORTH,
    FILTER_NONE
} Filter;
/* No key names the last two: they follow from the content and the beam. */
typedef enum { METHOD_FBP, METHOD_SIRT, METHOD_CGLS, METHOD_TV, METHOD_SINOGRAMS, METHOD_FDK } MethodName;
typedef enum { PADDING_EDGE, PADDING_ZERO } Padding;
typedef enum { INTERPOLATION_LINEAR, INTERPOLATION_NEAREST } Interpolation;
typedef enum { BACKPROJECTION_DIRECT, BACKPROJECTION_FAST } Backprojection;
typedef enum { PRECISION_MIXED, PRECISION_SINGLE } Precision;
typedef enum { MASK_CIRCLE, MASK_NONE } Mask;
typedef enum { DENOISE_NONE, DENOISE_TV, DENOISE_GAUSSIAN } DenoiseMethod;
typedef enum { CONTENT_VOLUME, CONTENT_SINOGRAMS } Content;
typedef enum { FORMAT_TIFF, FORMAT_TIFF_STACK, FORMAT_HDF5, FORMAT_HDF5_PARTS, FORMAT_RAW, FORMAT_ZARR } OutputFormat;
typedef enum { OUTPUT_COMPRESSION_AUTO, OUTPUT_COMPRESSION_NONE, OUTPUT_COMPRESSION_ZSTD } OutputCompression;
typedef enum { VOXEL_FLOAT32, VOXEL_UINT16, VOXEL_UINT8 } VoxelType;
typedef enum { UNITS_PER_PIXEL, UNITS_PER_CM, UNITS_NONE /* of sinograms; no key gives it */ } Units;
typedef enum { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU } BackendKind;

typedef struct {
    char path[MAX_PATH_BYTES];
    Order order;
    Values values;
    char entry[MAX_PATH_BYTES], data[MAX_PATH_BYTES], image_key[MAX_PATH_BYTES];
    Location flats, darks, angles;
    double angle_start_deg, angle_step_deg, angle_last_deg; /* the start too is NAN unless given */
    AngleUnit angle_unit;
    Flip flip;
    Range rows, columns, views; /* the columns' step is 1 */
    RangeList exclude;
    int time_steps, time_stride_views;
    bool is_time_step; /* no key: these views are one step of a series, whose sample may change */
    int binning;
    bool checks;
} InputSettings;

typedef struct {
    double center, tilt_deg, angle_offset_deg;
    bool reverse_angles;
    Choice half_acquisition;
    double blend_px;
    char shifts[MAX_PATH_BYTES], vertical_shifts[MAX_PATH_BYTES];
    Align align;
    BeamName beam;
    double source_distance_mm, detector_distance_mm, detector_pixel_um;
    double center_row, laminography_deg;
    double pixel_size_um, energy_kev, propagation_distance_mm;
} GeometrySettings;

typedef struct {
    FlatMethod flat_method;
    double flat_scale, dark_scale, dark_level;
    BeamCorrection beam;
    RangeList air_columns; /* empty is `auto` */
    double min_transmission;
    double zingers; /* NAN is `off` */
    int zinger_size_px;
    double beam_hardening[2]; /* b2, b3 */
    Rings rings;
    int rings_width_px, rings_large_width_px, rings_levels; /* the widths are odd */
    double rings_snr, rings_sigma;
} CorrectionSettings;

typedef struct {
    PhaseMethod method;
    double delta_beta, length_um, unsharp_sigma_px, unsharp_amount;
} PhaseSettings;

typedef struct {
    MethodName method;
    int iterations, field_size;
    double tv_weight;
    Choice nonnegative;
    Filter filter;
    char filter_file[MAX_PATH_BYTES];
    double cutoff;
    int butterworth_order;
    Padding padding;
    Interpolation interpolation;
    Backprojection backprojection;
    Precision precision;
    int size;
    Range region_x, region_y; /* their step is 1 */
    Mask mask;
} ReconstructionSettings;

typedef struct {
    DenoiseMethod method;
    double tv_weight;
    int tv_iterations;
    double spacing[3], gaussian_sigma_px[3]; /* x, y, z */
    double gaussian_epsilon;
} DenoiseSettings;

typedef struct {
    char path[MAX_PATH_BYTES]; /* {name} and {parent} are already replaced */
    Content content;
    OutputFormat format;
    OutputCompression compression;
    VoxelType type;
    double range[2]; /* `shared` is NAN, INFINITY */
    Units units;
    bool overwrite, sync;
} OutputSettings;

typedef struct {
    BackendKind backend;
    DeviceList devices;
    int threads;
    int64_t host_memory, gpu_memory; /* bytes */
} RunSettings;

typedef struct {
    InputSettings input;
    GeometrySettings geometry;
    CorrectionSettings correction;
    PhaseSettings phase;
    ReconstructionSettings reconstruction;
    DenoiseSettings denoise;
    OutputSettings output;
    RunSettings run;
} Settings;

static inline double given_or(double given, double otherwise) {
    return isnan(given) ? otherwise : given;
}

/* With `auto` resolved. */
static inline OutputCompression output_compression(const OutputSettings *output) {
    if (output->compression != OUTPUT_COMPRESSION_AUTO) return output->compression;
    return output->format == FORMAT_ZARR ? OUTPUT_COMPRESSION_ZSTD : OUTPUT_COMPRESSION_NONE;
}

static inline bool range_is_shared(const OutputSettings *output) {
    return output->type != VOXEL_FLOAT32 && isinf(output->range[1]);
}

static inline int voxel_bytes(VoxelType type) {
    return type == VOXEL_FLOAT32 ? 4 : type == VOXEL_UINT16 ? 2 : 1;
}
