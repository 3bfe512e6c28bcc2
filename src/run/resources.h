/* Fits what the runs of a command share to one run's [run] keys and to this process's share of the node. */
#pragma once

#include "cli/command.h"
#include "pipeline/work.h"

/* Sets the threads and the caps. */
bool resources_configure(Resources *resources, const RunSettings *settings, const Shard *shard,
                         Error *error) MUST_CHECK;

/* Starts the devices in the background; devices_wait() completes that. */
void resources_request_devices(Resources *resources, BackendKind backend, const RunSettings *settings,
                               const Shard *shard);

/* Both, for a run with these keys. */
bool resources_prepare(Resources *resources, const RunSettings *settings, const Shard *shard, Error *error) MUST_CHECK;

void resources_release(Resources *resources);
