/* --inspect for a parameter file of PyHST or nabu: prints the one that does the same in recon. */
#pragma once

#include "base/pool.h"
#include "cli/arguments.h"
#include "cli/foreign_tool.h"

/* What is not carried over goes into comments, and into warnings. A method that recon lacks is STATUS_USAGE. */
bool migrate(ForeignTool tool, const Arguments *arguments, Pool *pool, FILE *stream, Error *error) MUST_CHECK;
