#include "scan/formats/hdf5/frame_datasets.h"

#include "scan/formats/hdf5/storage.h"
#include "scan/trial.h"

bool frame_datasets_add(FrameDatasets *datasets, const char *name, int plane, Error *error) {
    trial_step(h5_file_name(datasets->group).text);
    Dataset dataset;
    Stack *frame =
        dataset_open(datasets->group, name, 0, &dataset, error) ? dataset_stack(&dataset, false, error) : NULL;
    dataset_close(&dataset);
    if (!frame) return false;
    const uint64_t shape[] = {(uint64_t)datasets->planes, (uint64_t)frame->lines, (uint64_t)frame->columns};
    if (!datasets->composite)
        datasets->composite = composite_create(h5_name(datasets->group).text, "joined", shape, error);
    if (!datasets->composite) stack_destroy(frame);
    if (!datasets->composite || !composite_add_source(datasets->composite, frame, error)) return false;
    const Stack *all = (const Stack *)datasets->composite;
    if (frame->planes != 1 || frame->lines != all->lines || frame->columns != all->columns || !all->lines ||
        !all->columns)
        return FAIL(error, STATUS_INPUT,
                    "%s holds %d x %d x %d pixels, but must be one frame of %d rows x %d columns like the "
                    "first" DAMAGE_REMEDY,
                    frame->name, frame->planes, frame->lines, frame->columns, all->lines, all->columns);
    const Indices lines = {.count = all->lines}, columns = {.count = all->columns};
    const Piece piece = {
        .source = frame, .from = {{.count = 1}, lines, columns}, .to = {{.first = plane, .count = 1}, lines, columns}};
    return composite_add_piece(datasets->composite, &piece, error);
}

bool frame_datasets_finish(FrameDatasets *datasets, Error *error) {
    if (datasets->composite) return composite_finish(datasets->composite, error);
    return FAIL(error, STATUS_INPUT, "%s holds no frames; name another file", h5_name(datasets->group).text);
}
