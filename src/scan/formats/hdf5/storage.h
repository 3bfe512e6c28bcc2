/* The forms in which HDF5 stores a data set, one file each. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/dataset.h"

/* What dataset_stack() has found out, for the storage forms. */
typedef struct {
    const Dataset *dataset;
    uint64_t shape[3];
    NumberType stored;
    bool odd_type; /* only the library can convert it; `stored` is then float32 */
    CodecChain chain;
    bool hold_files;
    Stack *(*open_source)(const Dataset *source, bool hold_files, Error *error); /* of a virtual data set */
} Storage;

Stack *chunked_stack_open(const Storage *storage, Error *error) MUST_CHECK;
Stack *external_stack_open(const Storage *storage, Error *error) MUST_CHECK;
Stack *virtual_stack_open(const Storage *storage, Error *error) MUST_CHECK;

/* Reads through the library, one thread at a time: for plug-in filters, odd types and compact storage. `stored`
 * says what was written and where; the result owns it, also after a failure. */
Stack *library_stack_open(const Storage *storage, Stack *stored, Error *error) MUST_CHECK;
