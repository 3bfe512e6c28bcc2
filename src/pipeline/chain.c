#include "pipeline/chain.h"

static void add_link(Chain *chain, Stage stage, int chunk, int reach, int scale, int input_rows) {
    chain->links[chain->count++] = (Link){stage, chunk, reach, scale, input_rows};
}

/* The tallest run of selected rows with no gap wider than `gap`. */
static int tallest_cluster(const Selection *selection, int gap) {
    int tallest = 1;
    for (int first = 0, slice = 1; slice < selection->slices; slice++) {
        if (selection->slice_rows[slice] - selection->slice_rows[slice - 1] > gap) first = slice;
        tallest = max_int(tallest, selection->slice_rows[slice] - selection->slice_rows[first] + 1);
    }
    return tallest;
}

/* A block as tall as its two margins transforms each row twice. It then grows to fill its FFT. */
static void add_phase(Chain *chain, const Plan *plan, double share) {
    const Selection *selection = &plan->selection;
    const int margin = plan->corrections.phase_margin, unsharp = plan->corrections.unsharp.radius;
    chain->phase_rows =
        (Span){max_int(selection->slice_rows[0] - unsharp, 0),
               min_int(selection->slice_rows[selection->slices - 1] + 1 + unsharp, selection->binned_rows)};
    const int useful = min_int(tallest_cluster(selection, margin) + 2 * unsharp, span_length(chain->phase_rows));
    const int wanted = clamp_int((int)(share * max_int(2 * margin, 64)), 1, useful);
    chain->phase_frame =
        (PhaseFrame){fast_fft_length(wanted + 2 * margin), fast_fft_length(selection->width + 2 * margin), margin};
    const int rows = share < 1 ? wanted : min_int(chain->phase_frame.height - 2 * margin, useful);
    add_link(chain, STAGE_PHASE, rows, margin, 1, selection->binned_rows);
}

Chain chain_create(const Plan *plan, int slab, double phase_share) {
    const int rows = plan->scan->rows, binning = plan->selection.binning, binned_rows = plan->selection.binned_rows;
    Chain chain = {0};
    add_link(&chain, STAGE_NORMALISE, slab, FILL_REACH_ROWS, 1, rows);
    if (!isnan(plan->settings.correction.zingers)) add_link(&chain, STAGE_ZINGERS, slab, 1, 1, rows);
    if (binning > 1) add_link(&chain, STAGE_BINNING, divide_up(slab, binning), 0, binning, rows);
    if (plan->corrections.beam) add_link(&chain, STAGE_BEAM, slab, 0, 1, binned_rows);
    if (plan->settings.phase.method == PHASE_PAGANIN) add_phase(&chain, plan, phase_share);
    if (plan->corrections.unsharp.values)
        add_link(&chain, STAGE_UNSHARP, slab, plan->corrections.unsharp.radius, 1, binned_rows);
    chain.logarithm_last =
        plan->scan->values == VALUES_LINE_INTEGRALS ? filters_phase(&plan->settings) : chain.count > 1;
    return chain;
}

Span link_output(const Chain *chain, int link, Span wanted) {
    if (chain->links[link].stage != STAGE_PHASE) return wanted;
    const int origin = chain->phase_rows.first, rows = chain->links[link].chunk;
    return (Span){origin + (wanted.first - origin) / rows * rows,
                  min_int(origin + round_up(wanted.end - origin, rows), chain->phase_rows.end)};
}

Span link_input(const Chain *chain, int link, Span output) {
    const Link *own = &chain->links[link];
    return (Span){max_int(output.first * own->scale - own->reach, 0),
                  min_int(output.end * own->scale + own->reach, own->input_rows)};
}

Span consecutive_slices(const Plan *plan, int first, int end) {
    const int *rows = plan->selection.slice_rows;
    Span run = {first, first + 1};
    while (run.end < end && rows[run.end] == rows[run.end - 1] + 1) run.end++;
    return run;
}

Span chain_raw_rows(const Chain *chain, const Plan *plan, Span slices) {
    Span rows = {plan->selection.slice_rows[slices.first], plan->selection.slice_rows[slices.end - 1] + 1};
    for (int link = chain->count - 1; link >= 0; link--) rows = link_input(chain, link, link_output(chain, link, rows));
    return rows;
}

Span slices_with_halo(const Plan *plan, Span kept) {
    const int halo = plan_denoise_reach(plan, 2), height = plan->selection.stack_height;
    return (Span){max_int(kept.first - halo, kept.first / height * height),
                  min_int(kept.end + halo, round_up(kept.end, height))};
}

void chain_mark_rows(const Chain *chain, const Plan *plan, const Span *ranges, int range_count, bool *rows) {
    for (int i = 0; i < range_count; i++) {
        const Span slices = slices_with_halo(plan, ranges[i]);
        for (Span run = {0, slices.first}; run.end < slices.end;) {
            run = consecutive_slices(plan, run.end, slices.end);
            const Span raw = chain_raw_rows(chain, plan, run);
            for (int row = raw.first; row < raw.end; row++) rows[row] = true;
        }
    }
}
