#include "run/summary.h"

#include "base/log.h"
#include "geometry/divergent.h"
#include "volume/volume.h"

static const char *acquisition(const Plan *plan) {
    if (plan->geometry.short_scan.span > 0) return ", short scan";
    return plan->geometry.overlap.direction != 0 ? ", half acquisition" : "";
}

/* A cone or a leaning axis always takes the outer slices' rim off the detector, so that alone is no warning. */
static void say_which_slices_are_whole(const Plan *plan) {
    const Input *input = plan->input;
    const Grid *grid = &plan->geometry.grid;
    const Span whole = divergent_whole_rows(&plan->geometry);
    const int binning = input->selection.binning, rows = input->scan->rows;
    if (grid->slice_rows[0] >= whole.first && grid->slice_rows[grid->slices - 1] < whole.end) return;
    char which[64] = "every slice";
    if (span_length(whole) > 0)
        snprintf(which, sizeof which, "the slices outside input.rows = %d:%d", whole.first * binning,
                 whole.end * binning);
    else if (input->beam.center_row < -0.5 || input->beam.center_row > rows - 0.5)
        log_warning("geometry.center_row = %g lies outside the detector's %d rows, and no slice has all its rays",
                    input->beam.center_row, rows);
    log_info("in %s, the outer voxels fall above or below the detector in some views, and its nearest row stands in",
             which);
}

static void print_beam(const Input *input, FILE *stream) {
    const BeamShape *beam = &input->beam;
    if (beam->lean != 0)
        fprintf(stream, "beam         laminography at %g degrees", input->settings->geometry.laminography_deg);
    else
        fprintf(stream, "beam         cone, source %.5g pixels of %.4g um from the axis", beam->source_distance,
                input->pixel_size_um);
    fprintf(stream, ", central row %g\n", beam->center_row);
}

void summarise_start(const Plan *plan, int slices_to_do) {
    const int slices = plan->input->selection.slices;
    char part[32] = "";
    if (slices_to_do < slices) snprintf(part, sizeof part, "%d of ", slices_to_do);
    if (!plan_reconstructs(plan))
        log_info("writing %s%d %ss of %d x %d", part, slices, slice_noun(plan->input->settings->output.content),
                 plan->geometry.grid.width, plan->geometry.grid.height);
    else
        log_info("reconstructing %s%d slices of %d x %d from %d views, centre %.2f%s", part, slices,
                 plan->geometry.grid.width, plan->geometry.grid.height, plan->input->selection.views,
                 plan->values.center, acquisition(plan));
    if (plan->geometry.beam == &DIVERGENT_BEAM) say_which_slices_are_whole(plan);
}

void summarise_plan(const Plan *plan, int slices_to_do, int64_t bytes_per_slice, FILE *stream) {
    const Selection *selection = &plan->input->selection;
    const Grid *grid = &plan->geometry.grid;
    fprintf(stream, "input        %s\n", plan->input->settings->input.path);
    if (plan->input->scan->values != VALUES_VOLUME)
        fprintf(stream, "sinograms    %d views of %d columns, binning %d\n", selection->views, selection->width,
                selection->binning);
    if (!isnan(plan->values.center)) fprintf(stream, "centre       %.2f%s\n", plan->values.center, acquisition(plan));
    if (beam_crosses_rows(&plan->input->beam)) print_beam(plan->input, stream);
    fprintf(stream, "volume       %d %ss of %d x %d, %d to do\n", selection->slices,
            slice_noun(plan->input->settings->output.content), grid->width, grid->height, slices_to_do);
    if (plan->method.iterations) fprintf(stream, "iterations   %d\n", plan->method.iterations);
    fprintf(stream, "output       %s\n", plan->input->settings->output.path);
    fprintf(stream, "disk         %s\n", format_bytes(bytes_per_slice * slices_to_do).text);
}
