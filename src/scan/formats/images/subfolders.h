/* Scans whose frames lie one folder down, as in tomo/, flats/ and darks/. */
#pragma once

#include "scan/builder.h"

/* For a `folder` that holds no views. If just one of its subfolders does, fills the gaps of `sorting`, and replaces the
 * message by one that gives the keys to set. */
void subfolders_offer(const char *folder, Sorting *sorting, Error *error);
