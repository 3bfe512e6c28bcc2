/* TIFF files as one stack: every page of every file, in turn. */
#ifndef RECON_SCAN_FORMATS_TIFF_TIFF_STACK_H
#define RECON_SCAN_FORMATS_TIFF_TIFF_STACK_H

#include "base/pool.h"
#include "scan/formats/tiff/listing.h"
#include "scan/stack/stack.h"

Stack *tiff_stack_open(const char *name, const FileList *files, Pool *pool, Error *error) MUST_CHECK;

#endif
