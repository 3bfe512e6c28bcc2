/* For input.values = volume, this takes the place of the flat and dark correction. */
#include "operators/voxels.h"

#include "operators/correction.h"

static bool converts_units(const Input *input) {
    return input->settings->output.units == UNITS_PER_CM && !input->scan->origin.per_cm;
}

static bool create(Correction *self, Heap *heap, Error *error) {
    (void)heap;
    const Input *input = self->input;
    return !converts_units(input) || input->scan->origin.recorded ||
           FAIL(error, STATUS_USAGE,
                "no recon.json states the units and the binning of %s, so output.units = per_cm cannot convert it; "
                "leave the key out to keep its values",
                input->settings->input.path);
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const Input *input = self->input;
    const Scan *scan = input->scan;
    const VoxelsJob own = {.extent = job->extent,
                           .raw = job->in,
                           .out = job->out,
                           .type = scan->frames[FRAMES_VIEWS].type,
                           .first_column = input->selection.first_column,
                           .scale =
                               converts_units(input) ? (float)(1e4 * scan->origin.binning / input->pixel_size_um) : 1};
    return apply_voxels(device, &own, error);
}

const CorrectionKind VOXELS = {.stage = "voxels", .counts_events = true, .create = create, .run = run};
