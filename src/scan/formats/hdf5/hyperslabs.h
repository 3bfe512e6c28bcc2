/* HDF5 selections as lists of indices along each axis. */
#pragma once

#include <hdf5.h>

#include "scan/stack/composite.h"

/* A selection in two or three dimensions of a stack of that shape, which is where "all" and unlimited selections
 * end. With `only_block` not negative, an unlimited selection gives that one block. Fails unless the selection is
 * a product of one set of indices per axis. */
bool indices_of_selection(hid_t space, const int shape[STACK_AXES], int only_block, Indices axes[STACK_AXES],
                          Heap *heap, Error *error) MUST_CHECK;

bool selection_is_unlimited(hid_t space);
