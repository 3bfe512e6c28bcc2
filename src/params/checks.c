/* The rules between keys. */
#include <math.h>

#include "params/params.h"

typedef struct {
    bool broken;
    const void *culprit;
    const char *message;
} Rule;

static bool cuts(const Range *range) {
    return range->start > 0 || range->stop != RANGE_OPEN;
}

bool checks_between_keys(const Settings *settings, const void **culprit, Error *error) {
    const InputSettings *input = &settings->input;
    const GeometrySettings *geometry = &settings->geometry;
    const PhaseSettings *phase = &settings->phase;
    const ReconstructionSettings *reconstruction = &settings->reconstruction;
    const DenoiseSettings *denoise = &settings->denoise;
    const bool step = !isnan(input->angle_step_deg), last = !isnan(input->angle_last_deg);
    const double start = isnan(input->angle_start_deg) ? 0 : input->angle_start_deg;
    const bool volume = input->values == VALUES_VOLUME;
    const Range *region = cuts(&reconstruction->region_x) ? &reconstruction->region_x : &reconstruction->region_y;
    const Rule rules[] = {
        {!input->path[0], input->path,
         "input.path is not given; name the scan with 'path = ...' under [input], or with --set input.path=..."},
        {step && last, &input->angle_last_deg,
         "input.angle_step_deg and input.angle_last_deg are both given; keep one of them"},
        {(step || last) && input->angles.path[0], &input->angles,
         "input.angles is given together with input.angle_step_deg or input.angle_last_deg; keep one of them"},
        {start != 0 && !step && !last, &input->angle_start_deg,
         "input.angle_start_deg needs input.angle_step_deg or input.angle_last_deg; to add to the scan's own angles, "
         "use geometry.angle_offset_deg"},
        {input->angle_step_deg == 0, &input->angle_step_deg,
         "input.angle_step_deg is 0, so the sample would not turn; give the angle from one view to the next"},
        {input->angle_last_deg == start, &input->angle_last_deg,
         "input.angle_last_deg equals input.angle_start_deg, so the sample would not turn; a full turn ends 360 later"},
        {input->rows.step > 1 && input->binning > 1, &input->rows,
         "input.rows has a step, but input.binning needs neighbouring rows; leave out the step or the binning"},
        {!isnan(settings->correction.dark_level) && settings->correction.dark_scale != 1,
         &settings->correction.dark_scale,
         "correction.dark_scale scales the dark frames, which correction.dark_level replaces; keep one of them"},
        {geometry->align & ALIGN_HORIZONTAL && geometry->shifts[0], &geometry->align,
         "geometry.align measures the shifts that geometry.shifts gives; keep one of them, or set align = vertical"},
        {geometry->align & ALIGN_VERTICAL && geometry->vertical_shifts[0], &geometry->align,
         "geometry.align measures the shifts that geometry.vertical_shifts gives; keep one of them, or set align = "
         "horizontal"},
        {!isnan(geometry->pixel_size_um) && !isnan(geometry->detector_pixel_um), &geometry->detector_pixel_um,
         "geometry.pixel_size_um and geometry.detector_pixel_um each give the pixel size; keep one of them"},
        {reconstruction->filter_file[0] && reconstruction->filter != FILTER_RAMP, &reconstruction->filter,
         "reconstruction.filter and reconstruction.filter_file each give a window; keep one of them"},
        {reconstruction->method == METHOD_FBP && reconstruction->backprojection == BACKPROJECTION_FAST &&
             reconstruction->interpolation == INTERPOLATION_NEAREST,
         &reconstruction->backprojection,
         "reconstruction.backprojection = fast resamples the views, so it cannot keep to "
         "reconstruction.interpolation = nearest; keep one of them"},
        {reconstruction->method == METHOD_CGLS && reconstruction->nonnegative == CHOICE_YES,
         &reconstruction->nonnegative,
         "reconstruction.method = cgls cannot keep to reconstruction.nonnegative = yes; use sirt or tv"},
        {phase->method == PHASE_PAGANIN && isnan(phase->delta_beta) && isnan(phase->length_um), &phase->method,
         "phase.method = paganin needs phase.delta_beta; give the material's ratio, often 100 to 1000"},
        {!isnan(phase->delta_beta) && !isnan(phase->length_um), &phase->length_um,
         "phase.delta_beta and phase.length_um each give the filter's strength; keep one of them"},
        {phase->unsharp_sigma_px > 0 && phase->unsharp_amount == 0, &phase->unsharp_sigma_px,
         "phase.unsharp_sigma_px needs phase.unsharp_amount; set both above 0, or both to 0"},
        {phase->unsharp_amount > 0 && phase->unsharp_sigma_px == 0, &phase->unsharp_amount,
         "phase.unsharp_amount needs phase.unsharp_sigma_px; set both above 0, or both to 0"},
        {denoise->method == DENOISE_GAUSSIAN && isnan(denoise->gaussian_sigma_px[0]), &denoise->method,
         "denoise.method = gaussian needs denoise.gaussian_sigma_px; give one value, or x, y, z"},
        {settings->output.compression == OUTPUT_COMPRESSION_ZSTD && settings->output.format != FORMAT_ZARR,
         &settings->output.compression,
         "output.compression = zstd needs output.format = zarr; no other format is compressed"},
        {volume && settings->output.content == CONTENT_SINOGRAMS, &settings->output.content,
         "output.content = sinograms needs a scan, and input.values = volume says that there is none; keep one of "
         "them"},
        {volume && cuts(region), region,
         "reconstruction.region_x and region_y do not crop a stored volume; use input.columns for x and input.views "
         "for y"},
        {volume && input->views.step > 1, &input->views,
         "input.views selects y in a stored volume, and takes no step there; to shrink the volume, use input.binning"},
    };
    for (int i = 0; i < COUNT_OF(rules); i++) {
        *culprit = rules[i].culprit;
        if (rules[i].broken) return FAIL(error, STATUS_USAGE, "%s", rules[i].message);
    }
    return true;
}
