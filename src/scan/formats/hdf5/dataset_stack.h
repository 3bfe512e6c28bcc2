/* The stack that reads an HDF5 data set, in whichever form it is stored. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/dataset.h"

/* Two dimensions are one plane. Without `hold_files` the stack keeps no descriptor open. */
Stack *dataset_stack(const Dataset *dataset, bool hold_files, Error *error) MUST_CHECK;
