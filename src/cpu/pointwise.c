/* One parallel loop for each formula of the operators. */
#include "cpu/primitives.h"
#include "formulas/list.h"

static void add_events(const Extent *extent, int plane, const unsigned counts[EVENT_KINDS]) {
    for (int event = EVENT_NONE + 1; extent->events && event < EVENT_KINDS; event++)
        if (counts[event])
            __atomic_fetch_add(&extent->events[(plane - extent->planes.first) * EVENT_KINDS + event], counts[event],
                               __ATOMIC_RELAXED);
}

/* The job is copied so that the compiler knows that no store changes it, and finds each line once. */
#define DEFINE_LOOP(name, Job)                                                                                         \
    static void name##_line(const void *shared, int plane, int line, int thread) {                                     \
        (void)thread;                                                                                                  \
        const Job job = *(const Job *)shared;                                                                          \
        unsigned counts[EVENT_KINDS] = {0};                                                                            \
        for (int column = 0; column < job.extent.columns; column++) {                                                  \
            const Event event = name##_at(&job, plane, line, column);                                                  \
            if (event != EVENT_NONE) counts[event]++;                                                                  \
        }                                                                                                              \
        add_events(&job.extent, plane, counts);                                                                        \
    }
FORMULAS(DEFINE_LOOP)

/* Every job starts with its extent. */
bool cpu_pointwise(Device *device, int formula, const void *job, Error *error) {
#define LOOP(name, Job) name##_line,
    static const LineTask loops[] = {FORMULAS(LOOP)};
    return cpu_each_line(device, job, loops[formula], job, error);
}
