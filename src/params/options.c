/* After a change here, `make manual` brings the files that list the keys up to date. */
#include "params/options.h"

#include <math.h>

/* Defines a Condition from its text for users and the same test on `settings`. */
#define CONDITION(name, words, test)                                                                                   \
    static bool holds_##name(const Settings *settings) {                                                               \
        return test;                                                                                                   \
    }                                                                                                                  \
    static const Condition name = {.holds = holds_##name, .text = (words)}

CONDITION(EVEN_ANGLES, "input.angle_step_deg or input.angle_last_deg",
          !isnan(settings->input.angle_step_deg) || !isnan(settings->input.angle_last_deg));
CONDITION(SERIES, "input.time_steps", settings->input.time_steps != STEPS_NONE);
CONDITION(HALF, "geometry.half_acquisition = auto or yes", settings->geometry.half_acquisition != CHOICE_NO);
CONDITION(CONE, "geometry.beam = cone", settings->geometry.beam == BEAM_CONE);
CONDITION(ACROSS_ROWS, "geometry.beam = cone or geometry.laminography_deg",
          settings->geometry.beam == BEAM_CONE || settings->geometry.laminography_deg != 0);
CONDITION(BORDERS, "correction.beam = borders or input.values = counts",
          settings->correction.beam == BEAM_BORDERS || settings->input.values == VALUES_COUNTS);
CONDITION(COUNTS, "input.values = auto or counts",
          settings->input.values == VALUES_AUTO || settings->input.values == VALUES_COUNTS);
CONDITION(ZINGERS, "correction.zingers", !isnan(settings->correction.zingers));
CONDITION(RING_WINDOW, "correction.rings = mean or stripes",
          settings->correction.rings == RINGS_MEAN || settings->correction.rings == RINGS_STRIPES);
CONDITION(STRIPES, "correction.rings = stripes", settings->correction.rings == RINGS_STRIPES);
CONDITION(WAVELET, "correction.rings = wavelet", settings->correction.rings == RINGS_WAVELET);
CONDITION(PAGANIN, "phase.method = paganin", settings->phase.method == PHASE_PAGANIN);
CONDITION(FBP, "reconstruction.method = fbp", settings->reconstruction.method == METHOD_FBP);
CONDITION(ITERATIVE, "reconstruction.method = sirt, cgls or tv", settings->reconstruction.method != METHOD_FBP);
CONDITION(TV_METHOD, "reconstruction.method = tv", settings->reconstruction.method == METHOD_TV);
CONDITION(BUTTERWORTH, "reconstruction.filter = butterworth", settings->reconstruction.filter == FILTER_BUTTERWORTH);
CONDITION(TV, "denoise.method = tv", settings->denoise.method == DENOISE_TV);
CONDITION(GAUSSIAN, "denoise.method = gaussian", settings->denoise.method == DENOISE_GAUSSIAN);
CONDITION(ZARR, "output.format = zarr", settings->output.format == FORMAT_ZARR);
CONDITION(INTEGERS, "output.type = uint16 or uint8", settings->output.type != VOXEL_FLOAT32);

/* A key's name is that of its field, so the two cannot drift apart. */
#define KEY(field, kind, default_text, help)                                                                           \
    .name = #field, .offset = offsetof(Settings, field), .type = KEY_##kind, .initial = (default_text),                \
    .meaning = (help)
#define WORDS(...) .keywords = ((const char *const[]){__VA_ARGS__, NULL})
#define WITHIN(low, high) .least = (low), .most = (high)
#define POSITIVE(high) WITHIN(0, high), .flags = ABOVE_LEAST

const Option OPTIONS[] = {
    {KEY(input.path, PATH, "",
         "The scan, and the only required key: an HDF5 or NeXus file, an ESRF scan folder, a TIFF, EDF or FITS file of "
         "one frame or many, a folder of such files, or a pattern such as raw/p_*.tif. Also an output folder of "
         "recon, with sinograms or a volume."),
     .example = "scan.h5", .flags = NOT_SWEPT},
    {KEY(input.order, KEYWORD, "auto",
         "What each stored image is. Auto honours an axes attribute, and takes a lone 2-D image for one sinogram."),
     WORDS("auto", "projections", "sinograms")},
    {KEY(input.values, KEYWORD, "auto",
         "What the pixels hold. Auto means counts, and needs flats. Counts without flats take the open beam from the "
         "sinogram's borders. With volume, the images are slices to denoise, crop, bin or convert: input.rows, views "
         "and "
         "columns then select z, y and x, and besides them only input.binning, geometry.pixel_size_um, [denoise] and "
         "[output] apply."),
     WORDS("auto", "counts", "transmission", "line_integrals", "volume")},
    {KEY(input.entry, DATASET, "", "The scan's group. A file that holds several scans needs it."),
     .example = "/entry0000"},
    {KEY(input.data, DATASET, "", "The frames, in a layout that is not recognised."),
     .example = "/entry/instrument/detector/data"},
    {KEY(input.image_key, DATASET, "", "One number per frame: 0 view, 1 flat, 2 dark, 3 invalid."),
     .example = "/entry/instrument/detector/image_key"},
    {KEY(input.flats, LOCATION, "",
         "Open-beam frames, in place of the scan's own. A path names a TIFF, EDF or FITS file, a folder or a pattern."),
     .example = "raw/flat_*.tif", .flags = TAKES_NONE},
    {KEY(input.darks, LOCATION, "", "Frames without beam, given as the flats are."),
     .example = "darks.h5:/exchange/data_dark", .flags = TAKES_NONE},
    {KEY(input.angles, LOCATION, "",
         "One angle per view, in place of the scan's own. A path names a text column. With no angles in the scan or in "
         "these keys, the run is refused."),
     .example = "angles.txt"},
    {KEY(input.angle_start_deg, REAL, "", "Even angles: the first view's, 0 unless given."), .example = "0",
     WITHIN(-1e9, 1e9), .condition = &EVEN_ANGLES},
    {KEY(input.angle_step_deg, REAL, "", "Even angles: from one view to the next."), .example = "0.1",
     WITHIN(-360, 360)},
    {KEY(input.angle_last_deg, REAL, "", "Even angles: the last view's, in place of the step."), .example = "179.9",
     WITHIN(-1e9, 1e9)},
    {KEY(input.angle_unit, KEYWORD, "auto", "The unit of stored angles. Auto takes their label, else their span."),
     WORDS("auto", "degrees", "radians")},
    {KEY(input.flip, KEYWORD, "none",
         "Mirrors every view, flat and dark; horizontal reverses the columns. Auto does what the scan states. Rows, "
         "columns, shifts and the centre then count in the flipped frames."),
     WORDS("none", "auto", "horizontal", "vertical", "both")},
    {KEY(input.rows, RANGE, "all", "The detector rows to reconstruct. A step does not go with binning."),
     .flags = TAKES_MIDDLE},
    {KEY(input.columns, RANGE, "all", "The detector columns to use. The centre still counts from column 0."),
     .flags = NO_STEP},
    {KEY(input.views, RANGE, "all",
         "The views to use. Flats and darks are not counted. Without input.time_steps, more than one turn is averaged, "
         "with a warning.")},
    {KEY(input.exclude, RANGES, "none",
         "Views to leave out. The item auto stands for those without beam, saturated or repeated."),
     .unset = "none", .flags = TAKES_AUTO_ITEM},
    {KEY(input.time_steps, INTEGER, "none",
         "Splits input.views into a time series, by the angles or into this many views each. The steps go to the "
         "folders t0000, t0001 ... in output.path, and share the centre, range and other automatic values."),
     .unset = "none", WORDS("half_turns", "turns"), WITHIN(1, MAX_FRAMES)},
    {KEY(input.time_stride_views, INTEGER, "auto",
         "The views from the start of one time step to that of the next; fewer than a step has make them overlap. Auto "
         "starts each where the last ended."),
     .unset = "auto", WITHIN(1, MAX_FRAMES), .condition = &SERIES},
    {KEY(input.binning, INTEGER, "1",
         "Averages this many rows and columns into one pixel. Bins start at detector row and column 0, and one that is "
         "not wholly selected is dropped."),
     WITHIN(1, 16)},
    {KEY(input.checks, SWITCH, "yes", "Examines the views and flats, and reports what is wrong with them."),
     .flags = NOT_IN_RESULT | NOT_SWEPT},

    {KEY(geometry.center, REAL, "auto",
         "The rotation axis's column, in unbinned pixels; pixel i is centred on i, as in TomoPy, tomocupy and nabu. "
         "Auto looks at the whole detector, whatever rows are selected; failing that, at input.columns alone. It stops "
         "if the data cannot decide."),
     .unset = "auto", WITHIN(-MAX_COLUMNS, 2 * MAX_COLUMNS)},
    {KEY(geometry.tilt_deg, REAL, "0",
         "The axis's tilt t within the detector's plane: it crosses row r at column center + (r - r0) tan t, where r0 "
         "is the middle of the uncropped detector. Each view is turned back about (center, r0). Auto measures it on "
         "views half a turn apart, in a parallel beam."),
     .unset = "auto", WITHIN(-45, 45)},
    {KEY(geometry.reverse_angles, SWITCH, "no",
         "Negates every angle before the offset is added, for a stage that turns the other way: mirrors the slices. In "
         "a cone or laminography, the wrong sense also doubles or smears every edge.")},
    {KEY(geometry.angle_offset_deg, REAL, "0", "Added to every angle: turns the slices."), WITHIN(-1e9, 1e9)},
    {KEY(geometry.half_acquisition, KEYWORD, "auto",
         "A full turn with the axis near one edge, which widens the field. Auto says yes for a turn that lacks at most "
         "90 degrees, with the axis more than a tenth of the width from the middle."),
     WORDS("auto", "yes", "no")},
    {KEY(geometry.blend_px, REAL, "auto", "The width of each ramp that joins the halves. Auto is the whole overlap."),
     .unset = "auto", POSITIVE(MAX_COLUMNS), .condition = &HALF},
    {KEY(geometry.shifts, PATH, "", "A text column with one number per view, added to that view's centre."),
     .example = "shifts.txt"},
    {KEY(geometry.vertical_shifts, PATH, "",
         "A text column with one number v per view: what belongs on row r lies on row r + v in that view."),
     .example = "vertical_shifts.txt"},
    {KEY(geometry.align, KEYWORD, "none",
         "Measures each view's shifts from the scan itself, applies them, and writes them to the output folder as "
         "shifts.txt and vertical_shifts.txt. Not in a cone or laminography."),
     WORDS("none", "horizontal", "vertical", "both")},
    {KEY(geometry.beam, KEYWORD, "parallel",
         "Cone is a beam from a point, reconstructed by the method of Feldkamp, Davis and Kress. It needs the source's "
         "distance and the pixel size."),
     WORDS("parallel", "cone")},
    {KEY(geometry.source_distance_mm, REAL, "", "From the source to the axis, in place of the scan's own."),
     .example = "210", POSITIVE(1e15), .condition = &CONE},
    {KEY(geometry.detector_distance_mm, REAL, "", "From the source to the detector, in place of the scan's own."),
     .example = "550", POSITIVE(1e15), .condition = &CONE},
    {KEY(geometry.detector_pixel_um, REAL, "",
         "The detector's unbinned pitch. With the two distances, it takes the place of pixel_size_um."),
     .example = "100", POSITIVE(1e6), .condition = &CONE},
    {KEY(geometry.center_row, REAL, "middle",
         "The unbinned row of the central ray. Slice k lies k - center_row pixels along the axis from where that ray "
         "meets it."),
     .unset = "middle", WITHIN(-MAX_ROWS, 2 * MAX_ROWS), .condition = &ACROSS_ROWS},
    {KEY(geometry.laminography_deg, REAL, "0",
         "The angle a by which the axis leans along the beam: a point at height z and depth d falls on row center_row "
         "+ z cos a + d sin a. It needs a full turn and a parallel beam."),
     WITHIN(-60, 60)},
    {KEY(geometry.pixel_size_um, REAL, "", "The unbinned pixel at the sample, in place of the scan's own."),
     .example = "0.65", POSITIVE(1e6)},
    {KEY(geometry.energy_kev, REAL, "", "The beam's energy, in place of the scan's own."), .example = "25",
     WITHIN(0, 1e5), .flags = ABOVE_LEAST | FACT_OF_SCAN, .condition = &PAGANIN},
    {KEY(geometry.propagation_distance_mm, REAL, "",
         "From sample to detector, in place of the scan's own. In a cone, the two distances from the source give it."),
     .example = "50", WITHIN(0, 1e6), .flags = ABOVE_LEAST | FACT_OF_SCAN, .condition = &PAGANIN},

    {KEY(correction.flat_method, KEYWORD, "auto",
         "How flats are combined. Auto interpolates in time between several series, else takes the mean."),
     WORDS("auto", "mean", "median", "interpolated")},
    {KEY(correction.flat_scale, REAL, "1", "Multiplies flat - dark: the views' exposure over that of the flats."),
     WITHIN(1e-6, 1e6), .condition = &COUNTS},
    {KEY(correction.dark_scale, REAL, "1", "Multiplies the darks: 1/N for a dark that is the sum of N frames."),
     WITHIN(1e-6, 1e6), .condition = &COUNTS},
    {KEY(correction.dark_level, REAL, "", "The counts of every pixel without beam, in place of dark frames."),
     .example = "100", WITHIN(-1e12, 1e12), .condition = &COUNTS},
    {KEY(correction.beam, KEYWORD, "none", "Borders scales each view so that its open beam is 1."),
     WORDS("none", "borders")},
    {KEY(correction.air_columns, RANGES, "auto", "The detector columns that always see the open beam."),
     .unset = "auto", .condition = &BORDERS},
    {KEY(correction.min_transmission, REAL, "1e-6", "The floor of the transmission, where the sample is opaque."),
     WITHIN(1e-30, 0.99)},
    {KEY(correction.zingers, REAL, "off",
         "A pixel this much brighter in transmission than its neighbours' median is replaced by it; try 0.1."),
     .unset = "off", POSITIVE(1000)},
    {KEY(correction.zinger_size_px, INTEGER, "3",
         "The side of that median's window, in unbinned pixels. It must be about twice as wide as the spots."),
     WITHIN(3, 15), .flags = ONLY_ODD, .condition = &ZINGERS},
    {KEY(correction.beam_hardening, TERMS, "0",
         "Against cupping: b2, or b2, b3. Each line integral p becomes p + b2 p^2 + b3 p^3, before ring removal."),
     WITHIN(-1000, 1000)},
    {KEY(correction.rings, KEYWORD, "none",
         "Ring removal. Mean subtracts the high-passed mean view. Stripes is the sorting method of Vo, Atwood and "
         "Drakopoulos (2018), with large and dead stripes. Wavelet is that of Muench and others (2009)."),
     WORDS("none", "mean", "stripes", "wavelet")},
    {KEY(correction.rings_width_px, INTEGER, "auto",
         "The smoothing window, over twice as wide as the rings. Auto is a 48th of the sinogram's width, between 5 and "
         "21."),
     .unset = "auto", WITHIN(3, 1001), .flags = ONLY_ODD, .condition = &RING_WINDOW},
    {KEY(correction.rings_large_width_px, INTEGER, "61", "The window for large stripes."), WITHIN(3, 1001),
     .flags = ONLY_ODD, .condition = &STRIPES},
    {KEY(correction.rings_snr, REAL, "3", "How far a large or dead stripe must stand out; lower finds more."),
     POSITIVE(1000), .condition = &STRIPES},
    {KEY(correction.rings_levels, INTEGER, "auto",
         "The number of levels; more reach wider rings. Auto is 2 below 200 columns, 3 below 800, and otherwise 4."),
     .unset = "auto", WITHIN(1, 10), .condition = &WAVELET},
    {KEY(correction.rings_sigma, REAL, "1", "The width of the damping; more reaches rings that vary with the angle."),
     POSITIVE(1000), .condition = &WAVELET},

    {KEY(phase.method, KEYWORD, "none",
         "Paganin filters the transmission by 1 / (1 + pi lambda D (delta/beta) f^2) before the logarithm. It needs "
         "the pixel size, and either length_um or delta_beta with the energy and distance."),
     WORDS("none", "paganin")},
    {KEY(phase.delta_beta, REAL, "",
         "The material's delta over its beta; more is smoother. From TomoPy's alpha, it is 1 / (4 pi^2 alpha)."),
     .example = "200", POSITIVE(1e7), .condition = &PAGANIN},
    {KEY(phase.length_um, REAL, "",
         "PyHST's length L, with L^2 = pi lambda D delta/beta: in place of delta_beta, the energy and the distance."),
     .example = "300", POSITIVE(1e7), .condition = &PAGANIN},
    {KEY(phase.unsharp_sigma_px, REAL, "0",
         "The unsharp mask's Gaussian, with or without Paganin. Set both this key and the next above 0, or neither."),
     WITHIN(0, 1000)},
    {KEY(phase.unsharp_amount, REAL, "0", "The a of the unsharp mask (1 + a) I - a Gaussian(I)."), WITHIN(0, 1000)},

    {KEY(reconstruction.method, KEYWORD, "fbp",
         "Filtered backprojection, or an iterative method. For few or noisy views, or a missing wedge, use tv. A cone "
         "or laminography needs fbp."),
     WORDS("fbp", "sirt", "cgls", "tv")},
    {KEY(reconstruction.iterations, INTEGER, "auto", "Auto is 200 for sirt, 20 for cgls and 50 for tv."),
     .unset = "auto", WITHIN(1, 10000), .condition = &ITERATIVE},
    {KEY(reconstruction.tv_weight, REAL, "auto",
         "The w, in output units, of the misfit plus w TV(u) that tv minimises. Auto follows the noise and the "
         "attenuation in the sinograms."),
     .unset = "auto", WITHIN(1e-15, 1e15), .condition = &TV_METHOD},
    {KEY(reconstruction.nonnegative, KEYWORD, "auto", "Allows no negative voxel. Auto is yes for sirt and tv."),
     WORDS("auto", "yes", "no"), .condition = &ITERATIVE},
    {KEY(reconstruction.field_size, INTEGER, "auto",
         "The diameter, in output pixels, that an iterative method solves for. Auto is what the detector sees, or up "
         "to 1.5 times that if the sample is wider."),
     .unset = "auto", WITHIN(1, MAX_SLICE_SIZE), .condition = &ITERATIVE},
    {KEY(reconstruction.filter, KEYWORD, "ramp",
         "The window on the ramp filter. Ramp has no window, and none is plain backprojection."),
     WORDS("ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen", "butterworth", "none"), .condition = &FBP},
    {KEY(reconstruction.filter_file, PATH, "",
         "A window of your own, as a text column sampled evenly from 0 to Nyquist. The filter must stay ramp."),
     .example = "window.txt", .condition = &FBP},
    {KEY(reconstruction.cutoff, REAL, "1", "Where the window ends, as a fraction of Nyquist."), POSITIVE(1),
     .condition = &FBP},
    {KEY(reconstruction.butterworth_order, INTEGER, "8",
         "The n of the window 1 / (1 + q^(2n)), where q is the frequency over the cutoff."),
     WITHIN(1, 100), .condition = &BUTTERWORTH},
    {KEY(reconstruction.padding, KEYWORD, "edge",
         "How views continue past the detector. Edge repeats each end value, which suits samples wider than the "
         "field."),
     WORDS("edge", "zero"), .condition = &FBP},
    {KEY(reconstruction.interpolation, KEYWORD, "linear",
         "How a view is read between its pixels. Nearest needs the direct backprojection, and no cone or "
         "laminography."),
     WORDS("linear", "nearest"), .condition = &FBP},
    {KEY(reconstruction.backprojection, KEYWORD, "direct",
         "Direct sums every view in every pixel. Fast approximates that in two levels, and pays from about 1000 views. "
         "A cone or laminography needs direct."),
     WORDS("direct", "fast"), .condition = &FBP},
    {KEY(reconstruction.precision, KEYWORD, "mixed",
         "Mixed uses 16-bit operands where the device has them. Single uses 32 bits throughout."),
     WORDS("mixed", "single")},
    {KEY(reconstruction.size, INTEGER, "auto",
         "The slice's width and height. Auto is the detector's width, or the field of a half acquisition."),
     .unset = "auto", WITHIN(1, MAX_SLICE_SIZE)},
    {KEY(reconstruction.region_x, RANGE, "all", "The slice's columns to compute."), .flags = NO_STEP},
    {KEY(reconstruction.region_y, RANGE, "all", "The slice's rows to compute."), .flags = NO_STEP},
    {KEY(reconstruction.mask, KEYWORD, "circle", "Circle is zero outside radius size/2; none keeps the corners."),
     WORDS("circle", "none")},

    {KEY(denoise.method, KEYWORD, "none", "Denoising in 3-D: total variation, which keeps edges, or a Gaussian."),
     WORDS("none", "tv", "gaussian")},
    {KEY(denoise.tv_weight, REAL, "auto",
         "The w, in output units, of the energy w TV(u) + |u - f|^2 / 2 that TV minimises. Auto follows the measured "
         "noise. TIGRE's lambda is 1/w."),
     .unset = "auto", WITHIN(1e-20, 1e20), .condition = &TV},
    {KEY(denoise.tv_iterations, INTEGER, "50", "Iterations of the TV solver."), WITHIN(1, 10000), .condition = &TV},
    {KEY(denoise.spacing, XYZ, "1, 1, 1", "The relative voxel size."), WITHIN(1e-6, 1e6), .condition = &TV},
    {KEY(denoise.gaussian_sigma_px, XYZ, "", "The Gaussian's sigma, which that method needs."), .example = "1.5",
     WITHIN(0, 1000), .flags = ABOVE_LEAST | TAKES_ONE_FOR_ALL, .condition = &GAUSSIAN},
    {KEY(denoise.gaussian_epsilon, REAL, "1e-4", "The kernel's radius is ceil(sigma sqrt(-2 ln epsilon))."),
     WITHIN(1e-30, 0.99), .condition = &GAUSSIAN},

    {KEY(output.path, PATH, "{name}_rec",
         "The output folder; the default is in the working directory. {name} is the input file's name without its "
         "extension, or the name of a series' folder, and {parent} is the name of the folder above that. Write {{ and "
         "}} for plain braces."),
     .example = "results/{parent}_{name}", .flags = TAKES_NAMES | NOT_IN_RESULT | NOT_SWEPT},
    {KEY(output.content, KEYWORD, "volume",
         "Sinograms are the corrected line integrals of each row, with angles.txt in degrees. The keys of "
         "[reconstruction] and [denoise] then do not apply."),
     WORDS("volume", "sinograms"), .flags = NOT_SWEPT},
    {KEY(output.format, KEYWORD, "tiff",
         "Tiff is one file a slice, tiff-stack one BigTIFF, hdf5 one NeXus file, and hdf5-parts the same over several "
         "files. Zarr is OME-Zarr with coarser levels, for viewing over a network. Tiff, hdf5-parts and zarr are "
         "fastest, and only they take --shard."),
     WORDS("tiff", "tiff-stack", "hdf5", "hdf5-parts", "raw", "zarr"), .flags = NOT_SWEPT},
    {KEY(output.compression, KEYWORD, "auto", "Lossless. Auto means zstd; the other formats are never compressed."),
     WORDS("auto", "none", "zstd"), .flags = NOT_SWEPT, .condition = &ZARR},
    {KEY(output.type, KEYWORD, "float32", "The voxels' type."), WORDS("float32", "uint16", "uint8")},
    {KEY(output.range, INTERVAL, "auto",
         "The values that become 0 and the largest integer, in the whole volume; those beyond saturate. Auto takes "
         "them from a fixed sample of slices. Shared is the same, but one range for all the scans of a call."),
     .unset = "auto", WORDS("shared"), WITHIN(-1e30, 1e30), .condition = &INTEGERS},
    {KEY(output.units, KEYWORD, "per_pixel",
         "Attenuation per unbinned pixel, so that a binned preview has the same values; or per cm, which needs the "
         "pixel size. A stored volume that is per cm stays so."),
     WORDS("per_pixel", "per_cm")},
    {KEY(output.overwrite, SWITCH, "no",
         "The same input and parameters always resume. With other parameters, no refuses, and yes removes recon's own "
         "earlier files and nothing else. Another scan's result is never replaced."),
     .flags = NOT_IN_RESULT | NOT_SWEPT},
    {KEY(output.sync, SWITCH, "no", "Flushes each file to stable storage before it counts as done."),
     .flags = NOT_IN_RESULT | NOT_SWEPT},

    {KEY(run.backend, KEYWORD, "auto", "Auto falls back to the CPU and says why; cuda never does."),
     WORDS("auto", "cuda", "cpu"), .flags = NOT_IN_RESULT | NOT_SWEPT},
    {KEY(run.devices, DEVICES, "all",
         "The visible GPUs to use. A repeated number, as in 0,0, starts two workers on one card."),
     .unset = "all", WITHIN(0, 1023), .flags = NOT_IN_RESULT | NOT_SWEPT},
    {KEY(run.threads, INTEGER, "auto", "Auto is the CPUs that this process may use."), .unset = "auto", WITHIN(1, 1024),
     .flags = NOT_IN_RESULT | NOT_SWEPT},
    {KEY(run.host_memory, BYTES, "auto", "A cap on host memory. Auto stays within the cgroup's limit."),
     .unset = "auto", .flags = NOT_IN_RESULT | NOT_SWEPT},
    {KEY(run.gpu_memory, BYTES, "auto", "A cap on each card's memory. Auto stays within what is free."),
     .unset = "auto", .flags = NOT_IN_RESULT | NOT_SWEPT},
};

const int OPTION_COUNT = COUNT_OF(OPTIONS);

_Static_assert(COUNT_OF(OPTIONS) <= MAX_OPTIONS, "raise MAX_OPTIONS");
_Static_assert(sizeof(Order) == sizeof(int), "keywords are stored as int");
