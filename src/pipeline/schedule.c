#include "pipeline/schedule.h"

#include "pipeline/needs.h"

void schedule_init(Schedule *schedule, const Work *work, int workers) {
    const Plan *plan = work->plan;
    *schedule = (Schedule){.plan = plan, .ranges = work->ranges, .range_count = work->range_count};
    pthread_mutex_init(&schedule->lock, NULL);
    const Geometry *geometry = &plan->geometry;
    const int row_step = divide_up(geometry->sinogram_rows[geometry->sinograms - 1] + 1 - geometry->sinogram_rows[0],
                                   geometry->sinograms);
    int rows = 0;
    for (int i = 0; i < plan->corrections.frame_count; i++)
        rows = (rows + plan->corrections.list[i].reach) / plan->corrections.list[i].binning;
    schedule->halo = plan->denoiser.reach[2] + plan->method.reach + rows / row_step;
    schedule->depth = work->sink.depth;
    schedule->share = round_up(max_int(divide_up(work_slices(work), workers), schedule->halo), schedule->depth);
}

static bool take_fresh_range(Schedule *schedule, Span *kept) {
    if (schedule->next_range == schedule->range_count) return false;
    const Span range = schedule->ranges[schedule->next_range];
    kept->first = max_int(range.first, schedule->next_slice);
    kept->end = schedule->next_slice = min_int(kept->first + schedule->share, range.end);
    if (kept->end == range.end) schedule->next_range++;
    return true;
}

static bool steal_range(Schedule *schedule, int slab, Span *kept) {
    int victim = 0, most = 0;
    for (int i = 0; i < MAX_WORKERS; i++) {
        const Span own = schedule->workers[i].kept;
        const int left = schedule->workers[i].busy ? own.end - max_int(own.first, schedule->workers[i].next) : 0;
        if (left <= most) continue;
        most = left;
        victim = i;
    }
    Span *own = &schedule->workers[victim].kept;
    const int cut = round_up(own->end - most + round_up(divide_up(most, 2), slab), schedule->depth);
    if (own->end - cut <= 2 * schedule->halo) return false;
    *kept = (Span){cut, own->end};
    own->end = kept->first;
    return true;
}

Step schedule_next(Schedule *schedule, int worker, int slab) {
    pthread_mutex_lock(&schedule->lock);
    Span *kept = &schedule->workers[worker].kept;
    int *next = &schedule->workers[worker].next;
    bool *busy = &schedule->workers[worker].busy;
    if (!*busy && (take_fresh_range(schedule, kept) || steal_range(schedule, slab, kept))) {
        *next = slices_with_halo(schedule->plan, *kept).first;
        *busy = true;
    }
    Step step = {0};
    if (*busy) {
        const Span volume = slices_with_halo(schedule->plan, *kept);
        step.slices = (Span){*next, min_int(*next + slab, volume.end)};
        *next = step.slices.end;
        *busy = *next < volume.end;
        step.volume = (Span){volume.first, *busy ? INT_MAX : volume.end};
        step.kept = *kept;
    }
    pthread_mutex_unlock(&schedule->lock);
    return step;
}
