#include "input/time_steps.h"

#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "geometry/turns.h"
#include "input/selection.h"
#include "scan/builder.h"

/* Views are counted within input.views here. */
typedef struct {
    const InputSettings *input;
    int views;
    Span *pieces;
    int count;
} Split;

static int view_in_scan(const Split *split, int view) {
    return split->input->views.start + view * split->input->views.step;
}

static bool split_by_count(Split *split, Error *error) {
    const int length = split->input->time_steps, stride = split->input->time_stride_views;
    for (int first = 0; first + length <= split->views; first += stride ? stride : length)
        split->pieces[split->count++] = (Span){first, first + length};
    return split->count > 0 ||
           FAIL(error, STATUS_USAGE, "%s: input.time_steps = %d is more than its %d views; give the views of one step",
                split->input->path, length, split->views);
}

static bool split_by_angle(Split *split, const Scan *scan, Heap *heap, Error *error) {
    const bool half = split->input->time_steps == STEPS_HALF_TURNS;
    double *angles = heap_allocate(heap, split->views, sizeof *angles, error);
    if (!angles) return false;
    for (int view = 0; view < split->views; view++) angles[view] = scan->angles[view_in_scan(split, view)];
    return split_into_turns(angles, split->views, half ? M_PI : 2 * M_PI, split->input->time_stride_views,
                            split->pieces, &split->count, error) &&
           (split->count > 0 ||
            FAIL(error, STATUS_USAGE,
                 "%s: its %d views do not advance through %s in small steps; set input.time_steps to %sthe number of "
                 "views in one step",
                 split->input->path, split->views, half ? "half a turn" : "a whole turn",
                 half ? "" : "half_turns, or to "));
}

static TimeStep make_step(const Split *split, Span piece) {
    TimeStep step = {.views = {.start = view_in_scan(split, piece.first),
                               .stop = view_in_scan(split, piece.end - 1) + 1,
                               .step = split->input->views.step},
                     .left_out = true};
    for (int view = piece.first; step.left_out && view < piece.end; view++)
        step.left_out = !view_is_used(split->input, view_in_scan(split, view));
    return step;
}

static void add_left_over(const Split *split, int first, int end, TimeSteps *steps) {
    for (int view = first; view < end; view++)
        if (view_is_used(split->input, view_in_scan(split, view)))
            steps->left_over[steps->left_over_count++] = view_in_scan(split, view);
}

/* The gaps that a stride leaves between steps were asked for. */
static bool list_steps(const Split *split, TimeSteps *steps, Heap *heap, Error *error) {
    *steps = (TimeSteps){.list = heap_allocate(heap, split->count, sizeof *steps->list, error),
                         .count = split->count,
                         .left_over = heap_allocate(heap, split->views, sizeof *steps->left_over, error)};
    if (!steps->list || !steps->left_over) return false;
    int end = 0, used = 0;
    for (int i = 0; i < split->count; i++) {
        if (!split->input->time_stride_views) add_left_over(split, end, split->pieces[i].first, steps);
        end = max_int(end, split->pieces[i].end);
        steps->list[i] = make_step(split, split->pieces[i]);
        used += !steps->list[i].left_out;
    }
    add_left_over(split, end, split->views, steps);
    return used > 0 || FAIL(error, STATUS_USAGE, "input.exclude leaves no view in any time step; exclude fewer");
}

bool time_steps_find(const InputSettings *input, const Scan *scan, TimeSteps *steps, Heap *heap, Error *error) {
    Span span;
    if (!resolve_range(input->views, scan->frames[FRAMES_VIEWS].count, "input.views", "views of the scan", &span,
                       error))
        return false;
    Split split = {.input = input, .views = (span_length(span) - 1) / input->views.step + 1};
    split.pieces = heap_allocate(heap, split.views, sizeof *split.pieces, error);
    return split.pieces &&
           (input->time_steps > 0 ? split_by_count(&split, error) : split_by_angle(&split, scan, heap, error)) &&
           list_steps(&split, steps, heap, error);
}

static void select_step(const TimeStep *step, InputSettings *input) {
    input->views = step->views;
    input->time_steps = STEPS_NONE;
    input->time_stride_views = 0;
}

bool time_step_settings(const TimeSteps *steps, int number, Settings *settings, Error *error) {
    char series[MAX_PATH_BYTES];
    memcpy(series, settings->output.path, sizeof series);
    select_step(&steps->list[number], &settings->input);
    return path_format(settings->output.path, error, "%s/%s", series, time_step_name(number).text);
}

bool time_step_select_middle(const Scan *scan, bool announce, InputSettings *input, Error *error) {
    Heap heap = {0};
    TimeSteps steps;
    const bool ok = time_steps_find(input, scan, &steps, &heap, error);
    if (ok) {
        int middle = steps.count / 2;
        while (steps.list[middle].left_out) middle = (middle + 1) % steps.count;
        const TimeStep *step = &steps.list[middle];
        if (announce)
            log_info("sweeping %s of the %d time steps, with views %s; for another, give its views as input.views",
                     time_step_name(middle).text, steps.count, time_step_views(step).text);
        select_step(step, input);
    }
    heap_free(&heap);
    return ok;
}
