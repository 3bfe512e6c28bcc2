#include "backend/timings.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/order.h"
#include "base/sizes.h"

/* The median is that of the latest calls. */
enum { KEPT_CALLS = 4096 };

typedef struct {
    int64_t calls;
    double total, squares, least, most;
    float kept[KEPT_CALLS];
} StageTimes;

struct Timings {
    pthread_mutex_t lock;
    StageTimes stages[STAGE_COUNT];
};

const char *stage_name(Stage stage) {
    static const char *const names[STAGE_COUNT] = {
        "open",      "center",  "start",       "sample",  "allocate", "read",     "upload",
        "normalise", "zingers", "binning",     "beam",    "phase",    "unsharp",  "logarithm",
        "rings",     "filter",  "backproject", "denoise", "convert",  "download", "write"};
    return names[stage];
}

Timings *timings_create(Error *error) {
    Timings *timings = allocate(1, sizeof *timings, error);
    if (timings) pthread_mutex_init(&timings->lock, NULL);
    return timings;
}

void timings_destroy(Timings *timings) {
    free(timings);
}

void timings_add(Timings *timings, Stage stage, double seconds) {
    if (!timings || stage == STAGE_NONE) return;
    pthread_mutex_lock(&timings->lock);
    StageTimes *times = &timings->stages[stage];
    times->least = times->calls ? fmin(times->least, seconds) : seconds;
    times->most = fmax(times->most, seconds);
    times->total += seconds;
    times->squares += seconds * seconds;
    times->kept[times->calls++ % KEPT_CALLS] = (float)seconds;
    pthread_mutex_unlock(&timings->lock);
}

double timings_total(const Timings *timings, Stage stage) {
    return timings->stages[stage].total;
}

void timings_log(Timings *timings) {
    log_verbose("%-12s %7s %9s %10s %10s %10s %10s %10s", "stage", "calls", "total s", "median ms", "mean ms",
                "deviation", "least ms", "most ms");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        StageTimes *times = &timings->stages[stage];
        if (times->calls == 0) continue;
        const double mean = times->total / (double)times->calls;
        const double deviation = sqrt(fmax(times->squares / (double)times->calls - mean * mean, 0));
        const double median = select_median(times->kept, min_int64(times->calls, KEPT_CALLS));
        log_verbose("%-12s %7lld %9.3f %10.3f %10.3f %10.3f %10.3f %10.3f", stage_name(stage), (long long)times->calls,
                    times->total, 1e3 * median, 1e3 * mean, 1e3 * deviation, 1e3 * times->least, 1e3 * times->most);
    }
}
