/* What a run computes: its geometry, corrections, method and denoiser. It follows from the input and the automatic
 * values, and nothing changes it. When another value becomes known, another plan is made. */
#pragma once

#include "methods/methods.h"
#include "operators/corrections.h"
#include "operators/denoisers.h"
#include "params/auto_values.h"

/* Some slices as float32, in place of the run's volume: for measuring automatic values. */
typedef struct {
    const int *rows; /* as in Grid; they outlive the plan */
    int slices, stack_height;
    bool denoised;
    bool sinograms; /* the corrected sinograms of those rows, in place of their slices */
} SliceSample;

typedef struct {
    const Input *input;
    AutoValues values;
    Geometry geometry;
    Corrections corrections;
    Method method;
    Denoiser denoiser;
    int stack_height; /* each run of this many slices is denoised as a volume of its own: all, except in a sample */
    VoxelType type;
    const struct SinogramFacts *facts; /* NULL unless output.content = sinograms */
    Heap heap;
} Plan;

/* `sample` may be NULL. A plan that needs the centre cannot run until that is known; it says only which rows the slices
 * need. */
Plan *plan_create(const Input *input, const AutoValues *values, const SliceSample *sample, Error *error) MUST_CHECK;
void plan_destroy(Plan *plan);

/* Else its slices are the corrected rows of the input: a scan's sinograms, or a stored volume's slices. */
bool plan_reconstructs(const Plan *plan);
bool plan_needs_center(const Plan *plan);

/* The given settings with each `auto` replaced by what the plan uses, for recon.ini. */
void plan_resolve_settings(const Plan *plan, Settings *resolved);

/* Names each part of the plan whose results differ from those of 88be71e, with its revision; "" if there is none.
 * Slices of plans with different texts must not meet in one volume. */
typedef struct {
    char text[256];
} Arithmetic;
Arithmetic plan_arithmetic(const Plan *plan);

static inline int64_t plan_slice_bytes(const Plan *plan) {
    return (int64_t)plan->geometry.grid.width * plan->geometry.grid.height * voxel_bytes(plan->type);
}
