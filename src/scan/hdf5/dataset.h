/* An HDF5 data set, and the stack that reads it in each of its storage forms. Callers hold h5_lock(). */
#ifndef RECON_SCAN_HDF5_DATASET_H
#define RECON_SCAN_HDF5_DATASET_H

#include "scan/hdf5/objects.h"
#include "scan/stack/stack.h"

typedef struct {
    hid_t id, type, space, creation;
    H5Text name;
    H5D_layout_t layout;
    int rank;
    hsize_t size[H5S_MAX_RANK];
    int nesting; /* how many virtual data sets lead to it */
} Dataset;

/* dataset_close() follows, also after a failure. */
bool dataset_open(hid_t group, const char *path, int nesting, Dataset *dataset, Error *error) MUST_CHECK;
void dataset_close(Dataset *dataset);

/* For data sets that the library is to read: it would supply zeros for what is missing. */
bool dataset_check_written(const Dataset *dataset, Error *error) MUST_CHECK;
bool dataset_check_plugins(const Dataset *dataset, Error *error) MUST_CHECK;

/* Two dimensions are one plane. Without `hold_files` the stack keeps no descriptor open. */
Stack *dataset_stack(const Dataset *dataset, bool hold_files, Error *error) MUST_CHECK;

/* What dataset_stack() has found out, for the storage forms. */
typedef struct {
    const Dataset *dataset;
    uint64_t shape[3];
    Sample sample;
    bool odd_type; /* only the library can convert it; `sample` is then float32 */
    CodecChain chain;
    bool hold_files;
} Storage;

Stack *chunked_stack_open(const Storage *storage, Error *error) MUST_CHECK;
Stack *external_stack_open(const Storage *storage, Error *error) MUST_CHECK;
Stack *virtual_stack_open(const Storage *storage, Error *error) MUST_CHECK;
bool virtual_check_sources(const Dataset *dataset, Error *error) MUST_CHECK;

/* Reads through the library, one thread at a time: for plug-in filters, odd types and compact storage. `stored`
 * says what was written and where; the result owns it, also after a failure. */
Stack *library_stack_open(const Storage *storage, Stack *stored, Error *error) MUST_CHECK;

#endif
