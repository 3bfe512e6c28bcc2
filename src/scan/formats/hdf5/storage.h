/* The forms in which HDF5 stores a data set, one file each. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/dataset.h"

/* What dataset_stack() has found out, for the storage forms. */
typedef struct {
    const Dataset *dataset;
    uint64_t shape[3];
    NumberType number_type;
    bool odd_type; /* only the library can convert it; `number_type` is then float32 */
    CodecChain chain;
    bool hold_files;
} Storage;

/* The stack that reads a data set, in whichever form it is stored. A data set of two dimensions is one plane. Without
 * `hold_files` the stack keeps no descriptor open. */
Stack *dataset_stack(const Dataset *dataset, bool hold_files, Error *error) MUST_CHECK;

Stack *chunked_stack_open(const Storage *storage, Error *error) MUST_CHECK;
Stack *external_stack_open(const Storage *storage, Error *error) MUST_CHECK;
Stack *virtual_stack_open(const Storage *storage, Error *error) MUST_CHECK;

/* Reads through the library, one thread at a time: for plug-in filters, odd types and compact storage. `raw` tells
 * which bytes were written and where they lie; the result owns it, also after a failure. */
Stack *library_stack_open(const Storage *storage, Stack *raw, Error *error) MUST_CHECK;
