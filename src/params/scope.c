#include "params/scope.h"

#include <string.h>

#include "base/log.h"
#include "params/values.h"

/* A section ends with its dot. */
static const char *const USED_BY_VOLUMES[] = {"input.path",   "input.values",
                                              "input.entry",  "input.data",
                                              "input.rows",   "input.columns",
                                              "input.views",  "input.binning",
                                              "input.checks", "geometry.pixel_size_um",
                                              "denoise.",     "output.",
                                              "run.",         NULL};
static const char *const SKIPPED_BY_SINOGRAMS[] = {
    "geometry.half_acquisition", "geometry.blend_px", "reconstruction.", "denoise.", "output.units", NULL};

static bool is_among(const Option *option, const char *const *names) {
    for (; *names; names++) {
        const bool is_section = (*names)[strlen(*names) - 1] == '.';
        if (is_section ? option_in_section(option, *names) : strcmp(option->name, *names) == 0) return true;
    }
    return false;
}

const char *option_skipped_by(const Option *option, const Settings *settings) {
    if (settings->input.values == VALUES_VOLUME && !is_among(option, USED_BY_VOLUMES)) return "input.values = volume";
    if (settings->output.content == CONTENT_SINOGRAMS && is_among(option, SKIPPED_BY_SINOGRAMS))
        return "output.content = sinograms";
    return NULL;
}

void params_drop_skipped_keys(Settings *settings) {
    Error error;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option_skipped_by(option, settings) && !value_parse(option, option->initial, NULL, settings, &error))
            log_error(&error);
    if (settings->input.values == VALUES_VOLUME) settings->input.checks = false;
}

const char *params_needs_parallel_beam(const Settings *settings) {
    const ReconstructionSettings *reconstruction = &settings->reconstruction;
    if (reconstruction->method != METHOD_FBP) return "an iterative reconstruction.method";
    if (settings->geometry.align != ALIGN_NONE) return "geometry.align";
    if (isnan(settings->geometry.tilt_deg)) return "geometry.tilt_deg = auto";
    if (reconstruction->interpolation == INTERPOLATION_NEAREST) return "reconstruction.interpolation = nearest";
    if (reconstruction->backprojection == BACKPROJECTION_FAST) return "reconstruction.backprojection = fast";
    return NULL;
}
