#include "pipeline/held_rows.h"

#include <stdlib.h>
#include <string.h>

#include "pipeline/needs.h"

static int count_flags(const bool *flags, int length) {
    int count = 0;
    for (int i = 0; i < length; i++) count += flags[i];
    return count;
}

bool hold_needed_rows(const Work *work, const bool *sampled, int64_t spare_bytes, Resources *resources, Error *error) {
    const Input *input = work->plan->input;
    const int height = input->scan->rows;
    const int64_t budget = min_int64(resources->host_memory / 10 * 7, resources->host_memory - spare_bytes);
    RowCache *cache = &resources->cache;
    bool *rows = allocate(height, sizeof *rows, error), ok = true;
    if (!rows) return false;
    if (sampled) memcpy(rows, sampled, (size_t)height * sizeof *rows);
    mark_needed_rows(work, &work->plan->corrections, rows);
    if (row_block_bytes(input, count_flags(rows, height)) <= budget) {
        ok = row_cache_hold(cache, input, rows, budget, error);
    } else if (sampled && !row_cache_has(cache, sampled, height)) {
        int64_t room = budget / row_block_bytes(input, 1) - count_flags(sampled, height);
        for (int row = 0; row < height; row++) rows[row] = sampled[row] || (rows[row] && room-- > 0);
        row_cache_drop(cache);
        ok = row_cache_hold(cache, input, rows, budget, error);
    }
    free(rows);
    return ok;
}

/* The work's slices that lie within `slices`. `ranges` has room for the work's, and the part refers to it. */
static Work work_within(const Work *work, Span slices, Span *ranges) {
    Work part = *work;
    part.ranges = ranges;
    part.range_count = 0;
    for (int i = 0; i < work->range_count; i++) {
        const Span range = {max_int(work->ranges[i].first, slices.first), min_int(work->ranges[i].end, slices.end)};
        if (span_length(range) > 0) ranges[part.range_count++] = range;
    }
    return part;
}

bool split_after_held_rows(const Work *work, const RowCache *cache, SplitWork *split, Error *error) {
    const int height = work->plan->input->scan->rows, depth = work->sink.depth;
    const int end = work->ranges[work->range_count - 1].end;
    Span *ranges = split->ranges = allocate(2 * (int64_t)work->range_count, sizeof *ranges, error);
    bool *rows = ranges ? allocate(height, sizeof *rows, error) : NULL;
    if (!rows) return false;
    int held = 0; /* blocks, found by bisection */
    for (int too_many = divide_up(end, depth) + 1; held + 1 < too_many;) {
        const int blocks = (held + too_many) / 2;
        const Work part = work_within(work, (Span){0, blocks * depth}, ranges);
        memset(rows, 0, (size_t)height * sizeof *rows);
        mark_needed_rows(&part, &work->plan->corrections, rows);
        if (row_cache_has(cache, rows, height))
            held = blocks;
        else
            too_many = blocks;
    }
    split->held = work_within(work, (Span){0, held * depth}, ranges);
    split->rest = work_within(work, (Span){held * depth, end}, ranges + work->range_count);
    free(rows);
    return true;
}
