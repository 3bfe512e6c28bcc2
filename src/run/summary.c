#include "run/summary.h"

#include "base/log.h"
#include "volume/volume.h"

static const char *acquisition(const Plan *plan) {
    return plan->geometry.overlap.direction != 0 ? ", half acquisition" : "";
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
