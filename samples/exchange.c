/* Data Exchange. HDF5 only lays the file out; the frames go to their offsets from all threads, past its global lock. */
#include <fcntl.h>
#include <hdf5.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "sample.h"

typedef struct {
    const char *path;
    int file;
    int64_t frame_bytes, offsets[FRAME_KINDS];
} Exchange;

static bool set_text(hid_t object, const char *name, const char *text) {
    const hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
    H5Tset_size(type, H5T_VARIABLE);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool ok = H5Awrite(attribute, type, &text) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
    return ok;
}

static hid_t reserve_dataset(hid_t group, const char *name, hid_t type, int rank, const hsize_t *shape) {
    const hid_t space = H5Screate_simple(rank, shape, NULL), properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(properties, false);
    const hid_t dataset = H5Dcreate2(group, name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    H5Pclose(properties);
    H5Sclose(space);
    return dataset;
}

static bool reserve_frames(const Sample *sample, hid_t group, FrameKind kind, int64_t *offset) {
    static const char *const names[FRAME_KINDS] = {"data", "data_white", "data_dark"};
    const hsize_t shape[] = {(hsize_t)sample_frames(sample, kind), (hsize_t)sample->rows, (hsize_t)sample->width};
    const hid_t dataset = reserve_dataset(group, names[kind], H5T_NATIVE_UINT16, 3, shape);
    const haddr_t address = H5Dget_offset(dataset);
    const bool ok = address != HADDR_UNDEF && set_text(dataset, "axes", "theta:y:x");
    *offset = (int64_t)address;
    return H5Dclose(dataset) >= 0 && ok;
}

static bool write_angles(const Sample *sample, hid_t group) {
    const hsize_t views = (hsize_t)sample->views;
    double *angles = malloc(views * sizeof *angles);
    if (!angles) return false;
    for (int view = 0; view < sample->views; view++) angles[view] = sample_angle_deg(sample, view);
    const hid_t dataset = reserve_dataset(group, "theta", H5T_NATIVE_DOUBLE, 1, &views);
    const bool ok = H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, angles) >= 0 &&
                    set_text(dataset, "units", "degrees");
    free(angles);
    return H5Dclose(dataset) >= 0 && ok;
}

static bool lay_out(const Sample *sample, Exchange *exchange) {
    H5dont_atexit(); /* its clean-up crashes on a file that could not be closed */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t file = H5Fcreate(exchange->path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    if (file < 0) return false;
    const hid_t group = H5Gcreate2(file, "exchange", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = write_angles(sample, group);
    for (FrameKind kind = FRAME_VIEW; ok && kind < FRAME_KINDS; kind++)
        ok = reserve_frames(sample, group, kind, &exchange->offsets[kind]);
    H5Gclose(group);
    return H5Fclose(file) >= 0 && ok;
}

static bool fail_to_write(const Exchange *exchange, Error *error) {
    return FAIL(error, STATUS_FAILED, "cannot write %s: %s", exchange->path, io_failure());
}

static bool store_frame(void *context, FrameKind kind, int index, uint16_t *counts, Error *error) {
    const Exchange *exchange = context;
    const int64_t offset = exchange->offsets[kind] + index * exchange->frame_bytes;
    return write_at(exchange->file, counts, exchange->frame_bytes, offset) || fail_to_write(exchange, error);
}

bool write_exchange(const Sample *sample, const char *path, Pool *pool, Error *error) {
    Exchange exchange = {.path = path, .frame_bytes = (int64_t)sample->width * sample->rows * 2};
    exchange.file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (exchange.file < 0) return fail_to_write(&exchange, error);
    bool ok = (lay_out(sample, &exchange) || fail_to_write(&exchange, error)) &&
              detector_record(sample, pool, store_frame, &exchange, error);
    if (close(exchange.file) != 0 && ok) ok = fail_to_write(&exchange, error);
    if (!ok) unlink(path); /* its unwritten frames would read as zeros */
    return ok;
}
