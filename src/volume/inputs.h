/* Keeps what a run writes and removes apart from what it reads. */
#pragma once

#include "volume/folder.h"

/* Fails if the folder is an input series, or if an input is, or as a pattern could match, a file there that
 * `is_replaced`. `tiff_name` is a TIFF file that the run will add, or NULL. */
bool inputs_check_apart(const Settings *settings, const Folder *folder, NameTest is_replaced, const void *context,
                        const char *tiff_name, Error *error) MUST_CHECK;
