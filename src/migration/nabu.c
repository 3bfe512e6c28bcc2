/* The keys of nabu 2026.1, and earlier names of them. Those that count pixels or views are in nabu_geometry.c. */
#include <math.h>
#include <string.h>

#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "migration/locations.h"
#include "migration/nabu_geometry.h"
#include "migration/programs.h"
#include "migration/rules.h"

#define RING_OPTION "preproc.sino_rings_options."
#define ONE_TIFF "output.tiff_single_file"
#define JPEG_2000 "jp2|jp2k|j2k|jpeg2000"
#define NONE "none|" /* or empty */

static const Default DEFAULTS[] = {
    {"dataset.binning_z", "1"},
    {"preproc.normalize_srcurrent", "1"},
    {"preproc.ccd_filter_threshold", "0.04"},
    {"preproc.double_flatfield", "0"},
    {"preproc.sino_rings_correction", ""},
    {RING_OPTION "sigma", "1"},
    {RING_OPTION "levels", "10"},
    {RING_OPTION "snr", "3"},
    {RING_OPTION "la_size", "51"},
    {RING_OPTION "sm_size", "21"},
    {"phase.method", "none"},
    {"phase.delta_beta", "100"},
    {"phase.unsharp_coeff", "0"},
    {"phase.unsharp_sigma", "0"},
    {"reconstruction.rotation_axis_position", "sliding-window"},
    {"reconstruction.clip_outer_circle", "0"},
    {"output.file_format", "hdf5"},
    {0},
};

static const char MEAN_VIEW[] = "recon subtracts the high-passed mean view with a filter of its own";

/* These decide how the scan is opened, and what its geometry means. */
static const Rule SCAN_RULES[] = {
    {"dataset.hdf5_entry", "*[*?,]*",
     .refusal = "recon takes one scan in a run; name one, and use --scans for the rest"},
    {"dataset.hdf5_entry", "?*", .sets = "input.entry=$"},
    {"dataset.hdf5_entry", NO_EFFECT},
    {"reconstruction.method", "fbp", .sets = "reconstruction.method=fbp"},
    {"reconstruction.method", "hbp|ghbp", .sets = "reconstruction.backprojection=fast",
     .remark = "recon's has two levels"},
    {"reconstruction.method",
     .refusal = "only FBP is translated; set that, and then choose recon's method and geometry"},
    {"reconstruction.enable_halftomo", ON, .sets = "geometry.half_acquisition=yes"},
    {"reconstruction.enable_halftomo", OFF, .sets = "geometry.half_acquisition=no"},
    {"reconstruction.enable_halftomo", "auto|", NO_EFFECT},
    {0},
};

static const Rule RULES[] = {
    {"dataset.darks_flats_dir", "?*", .remark = "recon reduces the scan's own flats and darks"},
    {"dataset.overwrite_metadata.scale_factor", .remark = "recon does not scale the volume"},

    {"preproc.flatfield_loading_mode", "force-load|forced", .remark = "recon reduces the scan's own flats and darks"},
    {"preproc.normalize_srcurrent", ON, .remark = "recon does not divide by the ring current; see correction.beam"},
    {"preproc.target_dark_mean", "?*", .remark = "recon uses the darks as they are; see correction.dark_level"},
    {"preproc.flat_distortion_correction_enabled", ON, .refusal = "recon does not warp flats"},
    {"preproc.detector_distortion_correction", "map_xz", .refusal = "recon does not correct a detector's distortion"},
    {"preproc.detector_distortion_correction", "identity|" NONE, NO_EFFECT},
    {"preproc.ccd_filter_enabled", ON, .sets = "correction.zingers=$preproc.ccd_filter_threshold"},
    {"preproc.log_min_clip", "?*", .sets = "correction.min_transmission=$"},
    {"preproc.log_max_clip", "?*", .remark = "recon has no upper limit on the transmission"},
    {"preproc.sino_normalization", NONE, NO_EFFECT},
    {"preproc.sino_normalization", .refusal = "recon has no such normalisation; see correction.beam"},
    {"preproc.rotate_projections|preproc.rotate_projections_center", "?*",
     .remark = "recon turns views by tilt_correction, about the axis at the middle row"},

    {"preproc.sino_rings_correction", NONE, NO_EFFECT, .idles = RING_OPTION "*"},
    {"preproc.sino_rings_correction", "munch",
     .sets = "correction.rings=wavelet correction.rings_sigma=$" RING_OPTION
             "sigma correction.rings_levels=$" RING_OPTION "levels",
     .remark = "recon's wavelet filter is a form of its own"},
    {"preproc.sino_rings_correction", "vo",
     .sets = "correction.rings=stripes correction.rings_snr=$" RING_OPTION
             "snr correction.rings_large_width_px=$" RING_OPTION "la_size correction.rings_width_px=$" RING_OPTION
             "sm_size",
     .remark = "recon has tests of its own for dead and large stripes"},
    {"preproc.sino_rings_correction", "mean[-_]subtraction|mean[-_]division", .sets = "correction.rings=mean",
     .remark = MEAN_VIEW},
    {"preproc.sino_rings_correction", .refusal = "recon lacks this method; use munch, vo or mean-subtraction"},
    {"preproc.double_flatfield?(_enabled)", ON "|force*", .sets = "correction.rings=mean",
     .idles = "preproc.double_flatfield", .remark = MEAN_VIEW},
    {"preproc.double_flatfield?(_enabled)", OFF, NO_EFFECT, .idles = "preproc.dff_sigma"},
    {RING_OPTION "*|preproc.dff_sigma", "?*", .remark = "recon's ring removal has no such setting"},

    {"phase.method", NONE, NO_EFFECT, .idles = "phase.delta_beta|phase.padding_type"},
    {"phase.delta_beta", "auto", .refusal = "recon has no table of materials; give the number"},
    {"phase.method", "paganin|tie", .sets = "phase.method=paganin phase.delta_beta=$phase.delta_beta"},
    {"phase.method", "ctf", .refusal = "recon's only phase retrieval is Paganin's"},
    {"phase.padding_type", "edge|edges", NO_EFFECT},
    {"phase.padding_type", .remark = "recon pads views with their edge values"},
    {"phase.unsharp_coeff|phase.unsharp_sigma|phase.unsharp_method", "0|" NONE, NO_EFFECT, .idles = "phase.unsharp_*"},
    {"phase.unsharp_method", "gaussian", NO_EFFECT},
    {"phase.unsharp_method", .refusal = "recon's only unsharp mask is the Gaussian one"},
    {"phase.unsharp_sigma", .sets = "phase.unsharp_sigma_px=$ phase.unsharp_amount=$phase.unsharp_coeff"},

    {"reconstruction.fbp_filter_type", "ramlak|ram-lak", .sets = "reconstruction.filter=ramp"},
    {"reconstruction.fbp_filter_type", "shepp-logan|cosine|hamming|hann", .sets = "reconstruction.filter=$"},
    {"reconstruction.fbp_filter_type", NONE, .sets = "reconstruction.filter=none"},
    {"reconstruction.fbp_filter_type",
     .refusal = "recon lacks this filter; reconstruction.filter_file takes any window"},
    {"reconstruction.fbp_filter_cutoff", "?*", .sets = "reconstruction.cutoff=$"},
    {"reconstruction.padding_type", "edge|edges", .sets = "reconstruction.padding=edge"},
    {"reconstruction.padding_type", "zero|zeros|constant", .sets = "reconstruction.padding=zero"},
    {"reconstruction.padding_type", "?*", .refusal = "recon pads with edge values or with zeros"},
    {"reconstruction.clip_outer_circle", ON, .sets = "reconstruction.mask=circle"},
    {"reconstruction.clip_outer_circle", OFF "|", .sets = "reconstruction.mask=none", .idles = "*.outer_circle_value"},
    {"reconstruction.outer_circle_value", "0|", NO_EFFECT},
    {"reconstruction.outer_circle_value", .remark = "recon's mask is zero"},
    {"reconstruction.crop_filtered_data", OFF, .remark = "recon has no such setting"},

    {"output.file_format", "h5|hdf5|nexus|nx", .sets = "output.format=hdf5", .idles = ONE_TIFF},
    {"output.file_format", "vol", .sets = "output.format=raw", .idles = ONE_TIFF},
    {"output.file_format", "ome-zarr", .sets = "output.format=zarr", .idles = ONE_TIFF},
    {"output.file_format", JPEG_2000, .sets = "output.type=uint16", .idles = ONE_TIFF, .remark = "recon writes TIFF"},
    {"output.file_format", "edf|npy|npz", .idles = ONE_TIFF, .remark = "recon writes TIFF"},
    {ONE_TIFF, ON, .sets = "output.format=tiff-stack", .idles = "output.file_format"},
    {"output.file_format", "tif|tiff", .sets = "output.format=tiff"},
    {"output.zarr_options|output.jpeg2000_compression_ratio", "?*", .remark = "recon has no such setting"},
    {"resources.method", "preview", .remark = "set input.binning and input.views for a preview"},
    {"pipeline.resume_from_step", "?*", .remark = "recon starts from the scan"},

    /* These are empty or off, serve a method that is not used, or only tune the run. */
    {"preproc.@(normalize_srcurrent|flat_distortion_correction_enabled|ccd_filter_enabled)|" ONE_TIFF, OFF, NO_EFFECT},
    {"*", "", NO_EFFECT},
    {"dataset.nexus_version|about.*|postproc.*|resources.*|pipeline.*", NO_EFFECT},
    {"preproc.@(flatfield_loading_mode|flat_distortion_params|ccd_filter_threshold|processes_file|autotilt_options|"
     "detector_distortion_correction_options|sino_normalization_file)",
     NO_EFFECT},
    {"phase.@(material_*|ctf_*|marge|margin)", NO_EFFECT},
    {"reconstruction.@(implementation|cor_*|*_dist|hbp_*|crop_filtered_data|iterations|regularization_weight|"
     "expand_support_factor|optim_algorithm|preconditioning_filter|positivity_constraint|weight_tv)",
     NO_EFFECT},
    {"output.@(overwrite_results|keep_existing_files|float_clip_values)", NO_EFFECT},
    {0},
};

static void carry_values(Translation *translation) {
    const char *flats =
        foreign_file_find(&translation->file, "preproc.flatfield") ? "preproc.flatfield" : "preproc.flatfield_enabled";
    const char *mode = take_text(translation, flats, "1");
    if (value_matches(mode, "pca")) refuse(translation, flats, "recon does not decompose the flats into components");
    if (value_matches(mode, "forced|force-load"))
        remark(translation, flats, NOT_EXACT "recon reduces the scan's own flats and darks");
    carry_pixel_values(translation, "preproc.take_logarithm",
                       value_matches(mode, "force*") || take_switch(translation, flats, true));
}

/* As in "energy = 19 kev". */
static void carry_quantities(Translation *translation) {
    static const struct {
        const char *name, *key, *unit;
        double (*unit_size)(const char *name);
    } quantities[] = {
        {"dataset.overwrite_metadata.pixel_size", "geometry.pixel_size_um", "um", length_unit_um},
        {"dataset.overwrite_metadata.distance", "geometry.propagation_distance_mm", "mm", length_unit_um},
        {"dataset.overwrite_metadata.energy", "geometry.energy_kev", "keV", energy_unit_kev},
    };
    for (int i = 0; i < COUNT_OF(quantities); i++) {
        const char *text = take_text(translation, quantities[i].name, NULL);
        if (!text) continue;
        const int digits = (int)strcspn(text, " \t");
        const double scale =
            quantities[i].unit_size(text_skip_blanks(text + digits)) / quantities[i].unit_size(quantities[i].unit);
        double number = NAN;
        Error ignored;
        if (!number_parse(translation_printf(translation, "%.*s", digits, text), &number, &ignored) || isnan(scale))
            refuse(translation, quantities[i].name, "it must be a number, a blank and a unit such as %s",
                   quantities[i].unit);
        carry(translation, quantities[i].name, quantities[i].key, "%.15g", number * scale);
    }
}

/* Without a location the volume lies beside the scan, and without a prefix it is named after it. */
static void carry_destination(Translation *translation, const char *scan) {
    const char *name = last_component(scan);
    const char *folder =
        take_text(translation, "output.location", translation_printf(translation, "%.*s", (int)(name - scan), scan));
    const char *stem =
        translation_printf(translation, "%.*s", (int)strcspn(name, path_is_folder(scan) ? "" : "."), name);
    carry_output(translation, "output.location",
                 translation_printf(translation, "%s/%s", folder, take_text(translation, "output.file_prefix", stem)));
    carry(translation, "output.file_format", "output.units", "per_cm");
    const ForeignKey *format = foreign_file_find(&translation->file, "output.file_format");
    if (!format || !value_matches(format->value, JPEG_2000)) return;
    const char *range = take_text(translation, "output.float_clip_values", "auto");
    range += *range == '(';
    carry(translation, "output.float_clip_values", "output.range", "%.*s", (int)strcspn(range, ")"), range);
}

void translate_nabu(Translation *translation) {
    static const char LOCATION[] = "dataset.location", ANGLES[] = "reconstruction.angles_file";
    rules_add_defaults(translation, DEFAULTS);
    const char *typed = take_needed(translation, LOCATION);
    locate_scan(translation, LOCATION, typed);
    carry_path(translation, LOCATION, "input.path");
    if (carry_path(translation, ANGLES, "input.angles")) carry(translation, ANGLES, "input.angle_unit", "degrees");
    carry_values(translation);
    carry_quantities(translation);
    carry_destination(translation, located(translation, typed));
    rules_apply(translation, SCAN_RULES);
    translation_open_scan(translation);
    carry_nabu_geometry(translation);
    rules_apply(translation, RULES);
}
