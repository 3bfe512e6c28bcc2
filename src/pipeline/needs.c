#include "pipeline/needs.h"

Span slices_with_halo(const Plan *plan, Span kept) {
    const int halo = plan->denoiser.reach[2], height = plan->stack_height;
    return (Span){max_int(kept.first - halo, kept.first / height * height),
                  min_int(kept.end + halo, round_up(kept.end, height))};
}

Span sinograms_needed(const Plan *plan, Span slices) {
    const Box voxels = {.area = grid_area(&plan->geometry.grid), .slices = slices};
    return method_needs(&plan->method, voxels).sinograms;
}

int most_sinograms_needed(const Plan *plan, int slab) {
    const int slices = plan->geometry.grid.slices;
    int most = 0;
    for (int first = 0; first == 0 || first + slab <= slices; first++)
        most = max_int(most, span_length(sinograms_needed(plan, (Span){first, min_int(first + slab, slices)})));
    return most;
}

Span leading_rows(const Plan *plan, Span sinograms) {
    const int *rows = plan->geometry.sinogram_rows;
    return (Span){rows[sinograms.first], rows[leading_run(rows, sinograms).end - 1] + 1};
}

void mark_needed_rows(const Work *work, const Corrections *corrections, bool *rows) {
    for (int i = 0; i < work->range_count; i++) {
        Span sinograms = sinograms_needed(work->plan, slices_with_halo(work->plan, work->ranges[i]));
        while (sinograms.first < sinograms.end) {
            const Span binned = leading_rows(work->plan, sinograms), raw = corrections_raw_rows(corrections, binned);
            for (int row = raw.first; row < raw.end; row++) rows[row] = true;
            sinograms.first += span_length(binned);
        }
    }
}
