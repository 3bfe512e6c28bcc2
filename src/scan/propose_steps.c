#include "scan/propose_steps.h"

#include "geometry/turns.h"

static int count_steps(const Scan *scan, Range range, double span) {
    const int views = min_int(range.stop, scan->frames[FRAMES_VIEWS].count) - range.start;
    int count = 0;
    Error ignored;
    return views > 0 && split_into_turns(scan->angles + range.start, views, span, 0, NULL, &count, &ignored) ? count
                                                                                                             : 0;
}

/* Whole turns are right wherever the axis lies, so half turns are the key only for a stage that makes no whole one. */
void propose_time_steps(FILE *stream, const Scan *scan, const InputSettings *input) {
    if (!scan->angles || input->time_steps) return;
    const int turns = count_steps(scan, input->views, 2 * M_PI), halves = count_steps(scan, input->views, M_PI);
    if (turns > 1)
        fprintf(stream, "\n# The views make %d turns. Without this key they are averaged:\ntime_steps = turns\n",
                turns);
    if (turns == 0 && halves > 1)
        fprintf(stream,
                "\n# The views make %d half turns. Without this key they are averaged:\ntime_steps = half_turns\n",
                halves);
    if (turns > 0 && halves > 2)
        fprintf(stream, "%s# For %d steps, if the sample stays within the field:\n# time_steps = half_turns\n",
                turns > 1 ? "" : "\n", halves);
}
