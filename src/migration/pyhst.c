/* The keys of PyHST and PyHST2. Those that name the frames are in pyhst_frames.c. */
#include <math.h>
#include <string.h>

#include "base/io.h"
#include "migration/locations.h"
#include "migration/programs.h"
#include "migration/pyhst_frames.h"
#include "migration/region.h"
#include "migration/rules.h"

static const Default DEFAULTS[] = {{"DO_RING_FILTER", "0"},
                                   {"DO_SINO_FILTER", "0"},
                                   {"DOUBLEFFCORRECTION", "0"},
                                   {"DO_PAGANIN", "0"},
                                   {"PUS", "0"},
                                   {"PUC", "0"},
                                   {"FW_SIGMA", "1"},
                                   {"ZEROCLIPVALUE", "1e-9"},
                                   {0}};

/* What would make the rest meaningless is looked at first. */
static const Rule METHODS[] = {
    {"if|elif|else|for|while|try|with|def|class|exec|execfile|eval",
     .refusal = "this code decides which keys are set, and recon runs no code; write the keys plainly"},
    {"OPTIONS", .refusal = "it is not a plain dictionary, and recon runs no code; write it as {'padding': 'E'}"},
    {"CONICITY|DZPERPROJ|ITERATIVE_CORRECTIONS|STEAM_INVERTER", OFF, NO_EFFECT},
    {"CONICITY",
     .refusal =
         "PyHST's cone beam is not translated; remove the key, and set geometry.beam = cone and its distances by hand"},
    {"DZPERPROJ", .refusal = "recon has no helical reconstruction"},
    {"ITERATIVE_CORRECTIONS",
     .refusal = "recon lacks PyHST's iterative methods; remove the key, and choose a reconstruction.method"},
    {"STEAM_INVERTER", .refusal = "recon does not project volumes"},
    {"ROTATION_VERTICAL", ON, NO_EFFECT},
    {"ROTATION_VERTICAL", OFF, .refusal = "recon needs a vertical axis; transpose the frames"},
    {0},
};

static const char MEAN_VIEW[] = "recon subtracts the high-passed mean view with a filter of its own";

static const Rule RULES[] = {
    {"ZEROCLIPVALUE", "0", .sets = "correction.min_transmission=1e-30"},
    {"ZEROCLIPVALUE", .sets = "correction.min_transmission=$"},
    {"ONECLIPVALUE", .remark = "recon has no upper limit on the transmission"},
    {"CURRENT_NAME", .remark = "recon does not divide by the ring current; see correction.beam"},
    {"DO_CCD_FILTER", ON, .sets = "correction.zingers=$CCD_FILTER_PARA.threshold"},
    {"DO_CCD_FILTER", OFF, NO_EFFECT},

    {"FW_LEVELS", "0", NO_EFFECT},
    {"FW_LEVELS", .sets = "correction.rings=wavelet correction.rings_levels=$ correction.rings_sigma=$FW_SIGMA",
     .remark = "recon's wavelet filter is a form of its own"},
    {"DO_RING_FILTER|DO_SINO_FILTER", ON, .sets = "correction.rings=mean", .remark = MEAN_VIEW},
    {"DO_RING_FILTER", OFF, NO_EFFECT, .idles = "RING_FILTER*"},
    {"DO_SINO_FILTER", OFF, NO_EFFECT, .idles = "SINO_FILTER*"},
    {"DOUBLEFFCORRECTION", OFF, NO_EFFECT, .idles = "FF2_SIGMA"},
    {"DOUBLEFFCORRECTION", .sets = "correction.rings=mean", .remark = MEAN_VIEW},
    {"RING_FILTER_PARA*|SINO_FILTER_PARA*|FF2_SIGMA", .remark = "correction.rings_width_px sets recon's filter"},

    {"DO_PAGANIN", OFF, NO_EFFECT, .idles = "PUS|PUC|UNSHARP_LOG"},
    {"DO_PAGANIN", ON, .sets = "phase.method=paganin phase.length_um=$PAGANIN_Lmicron"},
    {"PUS|PUC", "0", NO_EFFECT, .idles = "PUS|PUC|UNSHARP_LOG"},
    {"UNSHARP_LOG", OFF, NO_EFFECT},
    {"UNSHARP_LOG", ON,
     .refusal = "recon's unsharp mask has no Laplacian form; remove the key to get the Gaussian one"},
    {"PUS", .sets = "phase.unsharp_sigma_px=$ phase.unsharp_amount=$PUC",
     .remark = "recon follows the documented formula; PyHST2 sharpens less than that up to PUS = 1.5, and more at 3"},

    {"FBFILTER", "-1", .sets = "reconstruction.filter=none"},
    {"FBFILTER", "0", .sets = "reconstruction.filter=ramp",
     .remark = "recon's ramp is the discrete one of FBFILTER = 1"},
    {"FBFILTER", "1", .sets = "reconstruction.filter=ramp"},
    {"FBFILTER", "4.*|5",
     .refusal = "recon has no such window; remove the key, and give reconstruction.filter_file a file of two lines: 1, "
                "and 5 less this value"},
    {"FBFILTER", "2|3|10", .refusal = "recon has no filter for differential phase, no sine, and no Fourier inversion"},
    {"OPTIONS.padding", "E", .sets = "reconstruction.padding=edge"},
    {"OPTIONS.padding", "0", .sets = "reconstruction.padding=zero"},
    {"OVERSAMPLING_FACTOR", "0", .sets = "reconstruction.interpolation=linear"},
    {"OVERSAMPLING_FACTOR", "1", .sets = "reconstruction.interpolation=nearest"},
    {"OVERSAMPLING_FACTOR", .remark = "recon interpolates linearly, as PyHST2 does on a GPU"},
    {"ZEROOFFMASK", ON, .sets = "reconstruction.mask=circle"},
    {"ZEROOFFMASK", OFF, .sets = "reconstruction.mask=none"},

    {"OUTPUT_RECONSTRUCTION", ON, NO_EFFECT},
    {"OUTPUT_SINOGRAMS", OFF, NO_EFFECT},
    {"OUTPUT_RECONSTRUCTION|OUTPUT_SINOGRAMS", .remark = "these parameters give the volume, and nothing else"},

    /* Where these have an effect, they have been taken with the key that switches them on. */
    {"FF_*|FLATFIELD_*|BACKGROUND_*|PROJ_DS_NAME|AXIS_CORRECTION_FILE|ANGLE_BETWEEN_PROJECTIONS|PENTEZONE", NO_EFFECT},
    {"PAGANIN_Lmicron|FW_SIGMA|RING_FILTER|SINO_FILTER|ar|CCD_FILTER|CCD_FILTER_PARA|CCD_FILTER_PARA.threshold",
     NO_EFFECT},
    {"NSLICESATONCE|PAGANIN_MARGE|TRY*|*BYTES|DISPLAY_GRAPHICS|VERBOSITY", NO_EFFECT},
    {0},
};

/* Returns whether it is a half acquisition, or with a list of angles may be one. */
static bool carry_half_acquisition(Translation *translation, double span, int binning) {
    static const char AVOID[] = "OPTIONS.avoidhalftomo";
    const char *avoid = take_text(translation, AVOID, "0");
    if (!value_matches(avoid, ON "|" OFF "|-1")) refuse(translation, AVOID, "it must be 0, 1 or -1");
    const bool by_span = value_matches(avoid, OFF);
    const bool half = by_span ? fabs(span - 2 * M_PI) <= 0.001 : !value_matches(avoid, ON);
    const bool undecided = by_span && isnan(span);
    if (!undecided) carry(translation, AVOID, "geometry.half_acquisition", half ? "yes" : "no");
    if (half || undecided)
        carry_number(translation, "PENTEZONE", "geometry.blend_px",
                     fmax(take_number(translation, "PENTEZONE", 10), 1) * binning);
    return half;
}

/* The file counts from 1, and includes both ends. */
static Span take_voxels(Translation *translation, int axis, int otherwise) {
    const char *start = translation_printf(translation, "START_VOXEL_%d", axis);
    const char *end = translation_printf(translation, "END_VOXEL_%d", axis);
    const int first = take_integer(translation, start, 1, axis == 3 ? 1 : -MAX_SLICE_SIZE, MAX_ROWS);
    if (!otherwise) take_needed(translation, end);
    return (Span){first - 1, take_integer(translation, end, otherwise, first, MAX_ROWS)};
}

/* Sizes, the pixel and the centre count in binned pixels. */
static void carry_geometry(Translation *translation, double span) {
    static const char AXIS[] = "ROTATION_AXIS_POSITION", PIXEL[] = "IMAGE_PIXEL_SIZE_1";
    const int binning = take_integer(translation, "BINNING", 1, 1, 16);
    if (binning > 1) carry(translation, "BINNING", "input.binning", "%d", binning);
    const double pixel = take_number(translation, PIXEL, NAN), center = take_number(translation, AXIS, NAN);
    if (!isnan(pixel)) carry_number(translation, PIXEL, "geometry.pixel_size_um", pixel / binning);
    if (fabs(take_number(translation, "IMAGE_PIXEL_SIZE_2", pixel) - pixel) > 0)
        remark(translation, "IMAGE_PIXEL_SIZE_2", NOT_CARRIED "recon's pixels are square");
    carry(translation, PIXEL, "output.units", "per_cm");
    if (isnan(center))
        remark(translation, AXIS, "is not given, so recon will search for the centre");
    else
        carry_number(translation, AXIS, "geometry.center", binning > 1 ? (center + 0.5) * binning - 0.5 : center);
    if (take_switch(translation, "DO_AXIS_CORRECTION", false)) {
        take_needed(translation, "AXIS_CORRECTION_FILE");
        if (carry_shifts(translation, "AXIS_CORRECTION_FILE", binning))
            remark(translation, "AXIS_CORRECTION_FILE",
                   NOT_EXACT "its second column is read with nabu's sign, which was not compared with PyHST's");
    }

    const Span rows = take_voxels(translation, 3, take_integer(translation, "NUM_IMAGE_2", 0, 1, MAX_ROWS));
    carry(translation, "END_VOXEL_3", "input.rows", "%d:%d", rows.first * binning, rows.end * binning);
    const int width = take_integer(translation, "NUM_IMAGE_1", 0, 1, MAX_COLUMNS);
    const bool wide = carry_half_acquisition(translation, span, binning) && center >= 0 && center < width;
    Region region = {.field = wide ? (int)(2 * fmax(center + 0.5, width - 0.5 - center)) : width};
    region.x = take_voxels(translation, 1, region.field);
    region.y = take_voxels(translation, 2, region.field);
    region.center = take_switch(translation, "OPTIONS.axis_to_the_center", true) ? NAN : center;
    carry_region(translation, "END_VOXEL_1", region);
}

static void carry_output_file(Translation *translation) {
    static const char OUTPUT[] = "OUTPUT_FILE";
    const char *path = take_text(translation, OUTPUT, NULL);
    if (!path) return;
    const char *extension = strrchr(last_component(path), '.');
    if (!extension) extension = strchr(path, '\0');
    carry_output(translation, OUTPUT, translation_printf(translation, "%.*s", (int)(extension - path), path));
    if (value_matches(extension, ".edf"))
        remark(translation, OUTPUT, NOT_EXACT "recon writes a TIFF file for each slice, and no EDF");
    else
        carry(translation, OUTPUT, "output.format", value_matches(extension, ".h5|.hdf5|.nx|.nxs") ? "hdf5" : "raw");
}

/* Frames of another size are another scan's, and the centre would not fit them. */
static void compare_size(Translation *translation) {
    const Scan *scan = translation->scan;
    const int binning = take_integer(translation, "BINNING", 1, 1, 16);
    const int columns = take_integer(translation, "NUM_IMAGE_1", scan->columns / binning, 1, MAX_COLUMNS);
    const int rows = take_integer(translation, "NUM_IMAGE_2", scan->rows / binning, 1, MAX_ROWS);
    if (has_failed(translation) || (columns == scan->columns / binning && rows == scan->rows / binning)) return;
    error_set(&translation->error, STATUS_INPUT,
              "%s states NUM_IMAGE_1 = %d and NUM_IMAGE_2 = %d, but %s has %d columns and %d rows at binning %d; check "
              "that they belong together",
              translation->file.path, columns, rows, translation->settings.input.path, scan->columns / binning,
              scan->rows / binning, binning);
}

void translate_pyhst(Translation *translation) {
    rules_add_defaults(translation, DEFAULTS);
    rules_apply(translation, METHODS);
    carry_geometry(translation, carry_pyhst_frames(translation));
    carry_output_file(translation);
    rules_apply(translation, RULES);
    translation_open_scan(translation);
    if (!translation->scan) return;
    compare_size(translation);
    compare_pyhst_flats(translation);
}
