/* Tells the parameter files of other programs from recon's own, and from scans. */
#pragma once

#include "base/error.h"

typedef enum { TOOL_NONE, TOOL_PYHST, TOOL_NABU } ForeignTool;

/* For --inspect: by a line that only that program's files have, or else by the extension. A pipe is not read. */
ForeignTool foreign_tool_of(const char *path);

/* For a run, whose own file may have any name: goes by such a line alone, and says what to do instead. */
bool check_not_foreign(const char *path, Error *error) MUST_CHECK;

static inline const char *foreign_tool_name(ForeignTool tool) {
    return tool == TOOL_PYHST ? "PyHST" : "nabu";
}
