#include "run/summary.h"

#include "base/log.h"

static const char *acquisition(const Plan *plan) {
    return plan->geometry.overlap.direction != 0 ? ", half acquisition" : "";
}

void summarise_start(const Plan *plan, int slices_to_do) {
    const int slices = plan->input->selection.slices;
    char part[32] = "";
    if (slices_to_do < slices) snprintf(part, sizeof part, "%d of ", slices_to_do);
    log_info("reconstructing %s%d slices of %d x %d from %d views, centre %.2f%s", part, slices,
             plan->geometry.grid.width, plan->geometry.grid.height, plan->input->selection.views, plan->values.center,
             acquisition(plan));
}

void summarise_plan(const Plan *plan, int slices_to_do, FILE *stream) {
    const Selection *selection = &plan->input->selection;
    const Grid *grid = &plan->geometry.grid;
    fprintf(stream, "input        %s\n", plan->input->settings->input.path);
    fprintf(stream, "sinograms    %d views of %d columns, binning %d\n", selection->views, selection->width,
            selection->binning);
    fprintf(stream, "centre       %.2f%s\n", plan->values.center, acquisition(plan));
    fprintf(stream, "volume       %d slices of %d x %d, %d to do\n", selection->slices, grid->width, grid->height,
            slices_to_do);
    fprintf(stream, "output       %s\n", plan->input->settings->output.path);
    fprintf(stream, "disk         %s\n", format_bytes(plan_slice_bytes(plan) * slices_to_do).text);
}

void summarise_events(const Plan *plan, int slices, const int64_t events[EVENT_KINDS]) {
    const Selection *selection = &plan->input->selection;
    const double binned = (double)slices * selection->views * selection->width,
                 pixels = binned * selection->binning * selection->binning;
    if (events[EVENT_FILLED])
        log_warning("%lld bad pixels (%.3g%% of those in all views) were filled from their neighbours",
                    (long long)events[EVENT_FILLED], 100 * (double)events[EVENT_FILLED] / pixels);
    if (events[EVENT_UNFILLABLE])
        log_warning("%lld bad pixels (%.3g%%) have no good neighbour and were taken as open beam; leave them out with "
                    "input.rows, input.columns or input.exclude",
                    (long long)events[EVENT_UNFILLABLE], 100 * (double)events[EVENT_UNFILLABLE] / pixels);
    if (events[EVENT_LIMITED])
        log_warning("%lld pixels (%.3g%%) are opaque and were held at correction.min_transmission, which makes streaks",
                    (long long)events[EVENT_LIMITED], 100 * (double)events[EVENT_LIMITED] / binned);
}
