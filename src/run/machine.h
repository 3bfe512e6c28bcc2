/* This process's share of the node, when `ranks` processes of the job run on it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Within the affinity mask and the cgroup's quota. */
int machine_threads(int ranks);

/* A part of what is free and of the cgroup's limit. The rest is left to the page cache and the libraries. */
int64_t machine_memory(int ranks);

/* How many GPUs each rank asked Slurm for, or 0. */
int machine_gpus_per_task(void);
