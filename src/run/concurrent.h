/* Several reconstructions of one scan at once, which take turns at the devices. The examination of the next and the
 * report of the last then cost no time of their own. */
#pragma once

#include "run/destination.h"

/* `run` is a copy of the model with the resources that this task may use. It starts without findings. */
typedef bool (*ConcurrentTask)(void *context, int index, Run *run, Error *error);

/* Starts the tasks in order, each on a thread other than the caller's, and none after one has failed. With `second`,
 * which has devices like the model's, two tasks can have a turn at once. It may be NULL. */
bool concurrent_run(const Run *model, Resources *second, int count, int at_once, ConcurrentTask task, void *context,
                    Error *error) MUST_CHECK;

/* Waits until the earlier tasks have had their turn, and devices are free. Only between these two calls do
 * run->resources have them. Both do nothing if repeated, or for a run that is alone. */
void turn_take(Run *run);
void turn_end(Run *run);
