/* Where the driver sends its slices: an output folder, the folder of a sweep, or nowhere. The calls come in this
 * order. */
#pragma once

#include "cli/command.h"
#include "pipeline/work.h"
#include "run/kept_examination.h"
#include "volume/request.h"

typedef struct Turn Turn;

/* One reconstruction: a run, a time step, or one value of a sweep. */
typedef struct {
    const Command *command;
    Resources *resources;
    double started;
    bool is_last;     /* of the whole command */
    const char *name; /* of a sweep's value */
    Settings settings;
    const AutoValues *shared;        /* those of a time step's series; else NULL */
    const double *shared_range;      /* for output.range = shared, once it is known; else NULL */
    KeptExamination *to_keep, *kept; /* where a candidate of a series leaves its own, and a step finds it; or NULL */
    Turn *turn;                      /* at the devices, if other runs go on meanwhile; else NULL */
    bool brief;                      /* a dry run does not print its plan */
    Input *input;
    Plan *plan;
    ViewShifts shifts;          /* published along with the automatic values */
    const ScanSummary *summary; /* NULL without an examination */
    bool resumed;               /* the automatic values were published before it began */
    bool has_devices;
    int device_count;
    char device_names[MAX_WORKERS][sizeof((Device *)NULL)->name];
    bool complete, has_report; /* of the output folder, once finished */
    void *state;               /* the destination's, kept from one value of a sweep to the next */
} Run;

/* `published` and `publish` may be NULL. */
typedef struct {
    bool rereads;        /* it takes many runs of a few slices, so their rows are worth keeping in memory */
    bool ends_with_axis; /* it wants only the tilt and the centre, so it need not wait for the devices */
    /* Before any work is done: refuses what it cannot take, and gives the slices that this process is to make. */
    bool (*open)(Run *run, Span *slices, Error *error);
    /* Whether an earlier process has fixed the automatic values. */
    bool (*published)(Run *run, AutoValues *values);
    /* Offers the values to other processes. If one of them was first, `values` becomes its. */
    bool (*publish)(Run *run, AutoValues *values, Error *error);
    /* Fills in the work's sink and ranges: those of `slices` that it lacks. */
    bool (*begin)(Run *run, Span slices, Work *work, Error *error);
    bool (*finish)(Run *run, Error *error); /* not in a dry run */
    void (*close)(Run *run);                /* once, after the last run or a failure */
} Destination;

extern const Destination TO_VOLUME, TO_SWEEP, TO_VALUES, TO_AXIS;

/* Of to_volume.c. The first is what a run tells its output folder; the second needs the folder open, and the devices.
 */
OutputRequest output_request(const Run *run, const Settings *stated);
bool volume_fits_memory(const Run *run, Error *error) MUST_CHECK;

static inline VolumeShape volume_shape(const Plan *plan) {
    const Selection *selection = &plan->input->selection;
    const Grid *grid = &plan->geometry.grid;
    const Origin *origin = &plan->input->scan->origin;
    /* Sinograms have no voxel size, since their lines are views. */
    return (VolumeShape){.slices = grid->slices,
                         .height = grid->height,
                         .width = grid->width,
                         .first_row = origin->first_row / selection->binning + grid->slice_rows[0] * origin->row_step,
                         .row_step = (int)min_int64((int64_t)selection->row_step * origin->row_step, MAX_ROWS),
                         .voxel_size_um = plan->facts ? NAN : plan->input->pixel_size_um * selection->binning,
                         .binning = selection->binning * origin->binning};
}
