/* No reconstruction: each slice is its row's sinogram, with a line for each view. A stored volume passes through the
 * pipeline as such sinograms. The corrections bin its slices and columns, which leaves its lines to be binned here. */
#include "methods/copy_sinograms.h"

#include "methods/method.h"

static bool run(Method *self, Device *device, const MethodJob *job, Error *error) {
    const Rectangle area = job->voxels.area;
    const CopyJob copy = {
        .extent = {.planes = job->voxels.slices, .lines = span_length(area.y), .columns = span_length(area.x)},
        .in = job->sinograms,
        .out = job->out,
        .first_line = area.y.first,
        .first_column = area.x.first,
        .binning = self->input->selection.view_binning};
    return device->backend->enter(device, "convert", error) && apply_copy(device, &copy, error);
}

const MethodKind COPY_SINOGRAMS = {.run = run};
