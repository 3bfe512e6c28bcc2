/* contact_sheet.png: a tile for each trial, with its name, its overview, its crops and its score. */
#pragma once

#include "volume/folder.h"
#include "volume/trials/comparison.h"

#define SHEET_NAME "contact_sheet.png"

/* The more trials, the smaller the pictures. */
PictureSizes sheet_sizes(const Sweep *sweep);

bool sheet_save(const Comparison *comparison, const Folder *folder, Error *error) MUST_CHECK;
