/* Several reconstructions of one scan at once, which take turns at the devices. The examination of the next and the
 * report of the last then cost no time of their own. */
#pragma once

#include "run/destination.h"

/* `run` is a copy of the model with the resources that this task may use. It starts without findings. */
typedef bool (*ConcurrentTask)(void *context, int index, Run *run, Error *error);

enum { MOST_PIPELINES = 3 };

typedef struct {
    int at_once;   /* tasks */
    int pipelines; /* how many of them may use the devices at once, if the memory allows; 0 means 1 */
    Resources extra[MOST_PIPELINES - 1]; /* of the pipelines after the first */
} Concurrency;

void concurrency_release(Concurrency *concurrency);

/* Starts the tasks in order, each on a thread other than the caller's, and none after one has failed. */
bool concurrent_run(const Run *model, Concurrency *concurrency, int count, ConcurrentTask task, void *context,
                    Error *error) MUST_CHECK;

/* Waits until the earlier tasks have had their turn, and devices are free. Only between these two calls do
 * run->resources have them. Both do nothing if repeated, or for a run that is alone. */
void turn_take(Run *run);
void turn_end(Run *run);

/* For a run whose turn it is, before its pipeline starts. The first such work stands for that of all tasks: the further
 * pipelines open only if it takes little of the memory. */
void turn_open_pipelines(Run *run, const Work *work);
