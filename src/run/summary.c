#include "run/summary.h"

#include "base/log.h"
#include "geometry/divergent.h"
#include "volume/volume.h"

static const char *acquisition(const Plan *plan) {
    if (plan->geometry.short_scan.span > 0) return ", short scan";
    return plan->geometry.overlap.direction != 0 ? ", half acquisition" : "";
}

/* A cone or a leaning axis always takes the outer slices' rim off the detector, so this is no warning. */
static void say_which_slices_are_whole(const Plan *plan) {
    const Grid *grid = &plan->geometry.grid;
    const Span whole = divergent_whole_rows(&plan->geometry);
    const int binning = plan->input->selection.binning;
    if (grid->slice_rows[0] >= whole.first && grid->slice_rows[grid->slices - 1] < whole.end) return;
    char except[64] = "";
    if (span_length(whole) > 0)
        snprintf(except, sizeof except, " outside input.rows = %d:%d", whole.first * binning, whole.end * binning);
    log_info("in the slices%s, the outer voxels fall above or below the detector in some views, and its nearest row "
             "stands in",
             except);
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

void summarise_plan(const Plan *plan, int slices_to_do, FILE *stream) {
    const Selection *selection = &plan->input->selection;
    const Grid *grid = &plan->geometry.grid;
    fprintf(stream, "input        %s\n", plan->input->settings->input.path);
    if (plan->input->scan->values != VALUES_VOLUME)
        fprintf(stream, "sinograms    %d views of %d columns, binning %d\n", selection->views, selection->width,
                selection->binning);
    if (!isnan(plan->values.center)) fprintf(stream, "centre       %.2f%s\n", plan->values.center, acquisition(plan));
    fprintf(stream, "volume       %d %ss of %d x %d, %d to do\n", selection->slices,
            slice_noun(plan->input->settings->output.content), grid->width, grid->height, slices_to_do);
    if (plan->method.iterations) fprintf(stream, "iterations   %d\n", plan->method.iterations);
    fprintf(stream, "output       %s\n", plan->input->settings->output.path);
    fprintf(stream, "disk         %s\n", format_bytes(plan_slice_bytes(plan) * slices_to_do).text);
}
