/* A library that crashes or loops on a damaged file must not take a list of scans with it. So the opening is first
 * tried in a child process. */
#pragma once

#include "base/error.h"
#include "params/settings.h"

/* A fork beside other threads can block for ever on a lock that one of them holds. So the children come from a process
 * of their own, which must be started before any thread is. Without it no trial is made. */
void trial_process_start(void);
void trial_process_stop(void);

/* Runs `work` in a child, which prints nothing and has no other thread. Fails with STATUS_INPUT if the child crashes or
 * hangs; what else it finds, the caller will find again. */
bool trial_run(void (*work)(const InputSettings *input), const InputSettings *input, Error *error) MUST_CHECK;

/* In the child, restarts the limit on its time, and notes the file to blame from here on. Elsewhere does nothing. */
void trial_step(const char *path);
