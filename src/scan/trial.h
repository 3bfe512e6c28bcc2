/* A library that crashes or loops on a damaged file must not take a list of scans with it. So the opening is first
 * tried in a child process. */
#pragma once

#include "base/error.h"

/* Runs `work` in a child, which prints nothing and has no other thread. Fails with STATUS_INPUT if the child crashes or
 * hangs; what else it finds, the caller will find again. */
bool trial_run(void (*work)(const void *context), const void *context, const char *path, Error *error) MUST_CHECK;

/* In the child, restarts the limit on its time, and notes the file to blame from here on. Elsewhere does nothing. */
void trial_step(const char *path);
