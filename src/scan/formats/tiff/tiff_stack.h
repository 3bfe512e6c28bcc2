/* TIFF files as one stack: every page of every file, in turn. */
#pragma once

#include "base/pool.h"
#include "scan/formats/tiff/listing.h"
#include "scan/stack/stack.h"

Stack *tiff_stack_open(const char *name, const FileList *files, Pool *pool, Error *error) MUST_CHECK;
