#include "plan/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/parallel.h"
#include "plan/placement.h"

bool plan_reconstructs(const Plan *plan) {
    const Input *input = plan->input;
    return input->scan->values != VALUES_VOLUME && input->settings->output.content != CONTENT_SINOGRAMS;
}

bool plan_needs_center(const Plan *plan) {
    return plan_reconstructs(plan) || plan->values.tilt_deg != 0;
}

/* The first correction is left out: it only fills bad pixels from the rows nearby. */
static bool check_neighbours(const Plan *plan, Error *error) {
    const Input *input = plan->input;
    for (int i = 1; input->scan->origin.row_step > 1 && i < plan->corrections.count; i++)
        if (plan->corrections.list[i].reach > 0)
            return FAIL(
                error, STATUS_USAGE,
                "the %s correction needs neighbouring rows, and the sinograms of %s lie %d rows apart; apply it "
                "in the run that writes them",
                plan->corrections.list[i].kind->stage, input->settings->input.path, input->scan->origin.row_step);
    return true;
}

static bool make_parts(Plan *plan, const SliceSample *slices, bool is_sample, Error *error) {
    const Input *input = plan->input;
    Geometry *geometry = &plan->geometry;
    Heap *heap = &plan->heap;
    const bool can_run = !isnan(plan->values.center) || !plan_needs_center(plan);
    const bool copies = slices->sinograms || !plan_reconstructs(plan);
    plan->denoiser = (Denoiser){
        .settings = &input->settings->denoise, .weight = plan->values.tv_weight, .one_slice = plan->stack_height == 1};
    const bool divergent = !copies && beam_crosses_rows(&input->beam);
    if (divergent) place_beam(input, plan->values.tilt_deg, geometry);
    if ((slices->denoised && !denoiser_create(&plan->denoiser, heap, error)) ||
        (can_run && plan_reconstructs(plan) &&
         !place_grid(input, &plan->values, plan->denoiser.rim, geometry, heap, error)) ||
        !geometry_list_sinograms(geometry, heap, error))
        return false;
    if (copies) {
        geometry->grid.width = geometry->columns;
        geometry->grid.height = geometry->views / input->selection.view_binning;
        geometry->grid.mask.squared_diameter = INT64_MAX;
    }
    if (input->settings->output.content == CONTENT_SINOGRAMS &&
        !(plan->facts = describe_sinograms(input, &plan->values, heap, error)))
        return false;
    const MethodName name = copies ? METHOD_SINOGRAMS : divergent ? METHOD_FDK : input->settings->reconstruction.method;
    plan->method = method_choose(name, input, geometry, &plan->values, is_sample || slices->slices == 1);
    return corrections_create(input, &plan->values, &plan->corrections, heap, error) && check_neighbours(plan, error) &&
           (!can_run || method_create(&plan->method, heap, error));
}

Plan *plan_create(const Input *input, const AutoValues *values, const SliceSample *sample, Error *error) {
    Plan *plan = allocate(1, sizeof *plan, error);
    if (!plan) return NULL;
    const Selection *selection = &input->selection;
    const SliceSample all = {.rows = selection->slice_rows,
                             .slices = selection->slices,
                             .stack_height = selection->slices,
                             .denoised = true};
    const SliceSample *slices = sample ? sample : &all;
    *plan = (Plan){.input = input,
                   .values = *values,
                   .geometry = {.beam = &PARALLEL_BEAM,
                                .views = selection->views,
                                .rows = selection->binned_rows,
                                .columns = selection->width,
                                .angles = selection->angles,
                                .grid = {.slices = slices->slices, .slice_rows = slices->rows}},
                   .stack_height = slices->stack_height,
                   .type = sample ? VOXEL_FLOAT32 : input->settings->output.type};
    if (make_parts(plan, slices, sample != NULL, error)) return plan;
    plan_destroy(plan);
    return NULL;
}

void plan_destroy(Plan *plan) {
    if (plan) heap_free(&plan->heap);
    free(plan);
}

void plan_resolve_settings(const Plan *plan, Settings *resolved) {
    *resolved = *plan->input->settings;
    input_fill_in(plan->input, resolved);
    auto_values_fill_in(&plan->values, resolved);
    resolved->geometry.half_acquisition = plan->geometry.overlap.direction != 0 ? CHOICE_YES : CHOICE_NO;
    resolved->reconstruction.size = plan->geometry.grid.size;
    if (resolved->output.format == FORMAT_ZARR) resolved->output.compression = output_compression(&resolved->output);
    ReconstructionSettings *reconstruction = &resolved->reconstruction;
    if (plan->method.iterations) reconstruction->iterations = plan->method.iterations;
    if (plan->method.iterations && reconstruction->nonnegative == CHOICE_AUTO)
        reconstruction->nonnegative = reconstruction->method == METHOD_CGLS ? CHOICE_NO : CHOICE_YES;
    for (int i = 0; i < plan->corrections.count; i++) {
        const Correction *correction = &plan->corrections.list[i];
        if (correction->kind->fill_in) correction->kind->fill_in(correction, resolved);
    }
}

static void name_revision(Arithmetic *arithmetic, const char *part, int revision) {
    const size_t used = strlen(arithmetic->text);
    if (revision > 0)
        snprintf(arithmetic->text + used, sizeof arithmetic->text - used, "%s%s %d", used ? ", " : "", part, revision);
}

Arithmetic plan_arithmetic(const Plan *plan) {
    Arithmetic arithmetic = {""};
    name_revision(&arithmetic, "flats and darks", plan->input->references.revised);
    name_revision(&arithmetic, "overlap", plan->geometry.lacks_opposites);
    for (int i = 0; i < plan->corrections.count; i++) {
        const CorrectionKind *kind = plan->corrections.list[i].kind;
        name_revision(&arithmetic, kind->stage, kind->revision);
    }
    return arithmetic;
}
