#include "cli/foreign_tool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/text.h"

static const struct {
    const char *line_start, *extension;
} SIGNS[] = {[TOOL_PYHST] = {"FILE_PREFIX", ".par"}, [TOOL_NABU] = {"[dataset]", ".conf"}};

static ForeignTool tool_by_content(const char *path) {
    struct stat status;
    Error ignored;
    const bool regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    char *text = regular ? text_read(path, MEBIBYTE / 4, STATUS_USAGE, &ignored) : NULL, *rest = text;
    ForeignTool found = TOOL_NONE;
    for (const char *line; text && !found && (line = text_next_line(&rest));)
        for (int tool = TOOL_PYHST; tool < COUNT_OF(SIGNS); tool++)
            if (strncmp(line, SIGNS[tool].line_start, strlen(SIGNS[tool].line_start)) == 0) found = (ForeignTool)tool;
    free(text);
    return found;
}

ForeignTool foreign_tool_of(const char *path) {
    const char *extension = path_is_folder(path) ? NULL : strrchr(path, '.');
    ForeignTool found = tool_by_content(path);
    for (int tool = TOOL_PYHST; extension && !found && tool < COUNT_OF(SIGNS); tool++)
        if (text_same_word(extension, SIGNS[tool].extension)) found = (ForeignTool)tool;
    return found;
}

bool check_not_foreign(const char *path, Error *error) {
    const ForeignTool tool = tool_by_content(path);
    return !tool || FAIL(error, STATUS_USAGE,
                         "%s: is a parameter file of %s; translate it with 'recon --inspect %s > scan.ini', read the "
                         "comments there, and run 'recon scan.ini'",
                         path, foreign_tool_name(tool), path);
}
