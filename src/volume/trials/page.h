/* sweep.html: one trial at a time, with a slider for each key. It needs no other file. */
#pragma once

#include "volume/folder.h"
#include "volume/trials/comparison.h"

#define PAGE_NAME "sweep.html"

bool page_save(const Comparison *comparison, const Folder *folder, Error *error) MUST_CHECK;
