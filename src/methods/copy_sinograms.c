/* No reconstruction: each "slice" is its row's corrected sinogram, with a line for each view. */
#include "methods/copy_sinograms.h"

#include "methods/method.h"

static bool run(Method *self, Device *device, const MethodJob *job, Error *error) {
    const CopyJob copy = {
        .extent = {.planes = job->voxels.slices, .lines = self->geometry->views, .columns = self->geometry->columns},
        .in = job->sinograms,
        .out = job->out};
    return device->backend->enter(device, "convert", error) && apply_copy(device, &copy, error);
}

const MethodKind COPY_SINOGRAMS = {.run = run};
