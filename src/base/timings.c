#include "base/timings.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/growing.h"
#include "base/log.h"
#include "base/order.h"

/* The median is that of the latest calls. */
enum { KEPT_CALLS = 4096 };

typedef struct {
    const char *name;
    int64_t calls;
    double total, squares, least, most;
    float kept[KEPT_CALLS];
} Stage;

struct Timings {
    pthread_mutex_t lock;
    Stage *stages;
    int count, capacity;
};

Timings *timings_create(Error *error) {
    Timings *timings = allocate(1, sizeof *timings, error);
    if (timings) pthread_mutex_init(&timings->lock, NULL);
    return timings;
}

void timings_destroy(Timings *timings) {
    if (timings) free(timings->stages);
    free(timings);
}

/* Without memory for it, a stage goes untimed. */
static Stage *find_or_add(Timings *timings, const char *name) {
    for (int i = 0; i < timings->count; i++)
        if (strcmp(timings->stages[i].name, name) == 0) return &timings->stages[i];
    Error ignored;
    if (!MAKE_ROOM(timings->stages, timings->count, timings->capacity, &ignored)) return NULL;
    timings->stages[timings->count] = (Stage){.name = name, .least = INFINITY};
    return &timings->stages[timings->count++];
}

void timings_add(Timings *timings, const char *name, double seconds) {
    if (!timings || !name) return;
    pthread_mutex_lock(&timings->lock);
    Stage *stage = find_or_add(timings, name);
    if (stage && !isnan(seconds)) {
        stage->least = fmin(stage->least, seconds);
        stage->most = fmax(stage->most, seconds);
        stage->total += seconds;
        stage->squares += seconds * seconds;
        stage->kept[stage->calls++ % KEPT_CALLS] = (float)seconds;
    }
    pthread_mutex_unlock(&timings->lock);
}

void timings_declare(Timings *timings, const char *name) {
    timings_add(timings, name, NAN);
}

StageTotal timings_total(const Timings *timings, int index) {
    if (index >= timings->count) return (StageTotal){0};
    return (StageTotal){timings->stages[index].name, timings->stages[index].total};
}

void timings_log(Timings *timings) {
    log_verbose("%-12s %7s %9s %10s %10s %10s %10s %10s", "stage", "calls", "total s", "median ms", "mean ms",
                "deviation", "least ms", "most ms");
    for (int i = 0; i < timings->count; i++) {
        Stage *stage = &timings->stages[i];
        if (stage->calls == 0) continue;
        const double mean = stage->total / (double)stage->calls;
        const double deviation = sqrt(fmax(stage->squares / (double)stage->calls - mean * mean, 0));
        const double median = select_median(stage->kept, min_int64(stage->calls, KEPT_CALLS));
        log_verbose("%-12s %7lld %9.3f %10.3f %10.3f %10.3f %10.3f %10.3f", stage->name, (long long)stage->calls,
                    stage->total, 1e3 * median, 1e3 * mean, 1e3 * deviation, 1e3 * stage->least, 1e3 * stage->most);
    }
}
