/* The CPU's primitives, as backend/backend.h describes them. Each has a file of its name. */
#pragma once

#include "cpu/device.h"

/* Slices are the vector lanes, so backprojection needs no gathers. Filtered views are [slot][bin][lane]. */
enum { LANES = 16, MOST_CHUNK_VIEWS = 512 };

bool cpu_pointwise(Device *device, int formula, const void *job, Error *error);
bool cpu_blur(Device *device, const BlurJob *job, Error *error);
bool cpu_mix_lines(Device *device, const MixLinesJob *job, Error *error);
bool cpu_phase(Device *device, const PhaseJob *job, Error *error);
bool cpu_sort(Device *device, const SortJob *job, Error *error);
bool cpu_tv_passes(Device *device, const TvJob *job, Error *error);
bool cpu_filter(Device *device, const FilterJob *job, Error *error);
bool cpu_resample_views(Device *device, const ResampleViewsJob *job, Error *error);
bool cpu_backproject(Device *device, const BackprojectJob *job, Error *error);
bool cpu_divergent(Device *device, const DivergentJob *job, Error *error);
bool cpu_project(Device *device, const ProjectJob *job, Error *error);

int64_t cpu_phase_scratch(const Device *device, const PhaseJob *job);
int64_t cpu_sort_scratch(const Device *device, const SortJob *job);
int64_t cpu_tv_scratch(const Device *device, const TvJob *job);
int64_t cpu_filter_scratch(const Device *device, const FilterJob *job);
PackedViews cpu_reserve_views(const ViewTable *table, Arena *arena);
Projector cpu_reserve_projector(const ProjectorTable *table, Arena *arena);
