#include "analysis/left_out.h"

#include <stdlib.h>

#include "base/findings.h"

/* Each range takes as many views as lie at even steps. A pair with a gap would gain nothing, and reads badly. */
static bool add_ranges(const int *frames, int count, RangeList *list, Error *error) {
    for (int first = 0, end; first < count; first = end) {
        int step = first + 1 < count ? frames[first + 1] - frames[first] : 1;
        for (end = first + 1; end < count && frames[end] - frames[end - 1] == step;) end++;
        if (step > 1 && end - first < 3) end = first + (step = 1);
        if (list->count == MAX_LISTED_RANGES)
            return FAIL(
                error, STATUS_INPUT,
                "input.exclude = auto finds %d odd views, in more than the %d ranges that can be listed; choose "
                "a sound part of the scan with input.views",
                count, MAX_LISTED_RANGES);
        list->ranges[list->count++] = (Range){.start = frames[first], .stop = frames[end - 1] + 1, .step = step};
    }
    return true;
}

bool list_views_left_out(const ScanSummary *summary, RangeList *exclude, Error *error) {
    int *frames = allocate(summary->views, sizeof *frames, error), count = 0;
    if (!frames) return false;
    for (int view = 0; view < summary->views; view++)
        if (summary->odd[view]) frames[count++] = summary->frames[view];
    exclude->automatic = false;
    const bool ok = count < summary->views
                        ? add_ranges(frames, count, exclude, error)
                        : FAIL(error, STATUS_INPUT,
                               "input.exclude = auto leaves no view, since all are without beam, saturated or "
                               "repeated; check input.data and input.flats, or scan again");
    if (ok && count > 0)
        finding_report((Finding){.code = FINDING_VIEWS_LEFT_OUT, .views = frames, .view_count = count},
                       "input.exclude = auto leaves out %d of the %d views, as without beam, saturated or repeated; "
                       "their neighbours stand in for them, and recon.ini lists them",
                       count, summary->views);
    free(frames);
    return ok;
}
