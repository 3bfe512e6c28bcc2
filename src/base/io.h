/* Whole reads and writes, and paths. */
#pragma once

#include "base/sizes.h"

/* Both carry on after a short transfer. False leaves the cause in errno, which is 0 when the file ended early. */
bool read_at(int file, void *buffer, int64_t bytes, int64_t offset) MUST_CHECK;
bool write_at(int file, const void *buffer, int64_t bytes, int64_t offset) MUST_CHECK;

/* strerror(errno) after one of the above. */
const char *io_failure(void);

/* Formats into `path`; a result that does not fit is STATUS_USAGE. */
bool path_format(char path[MAX_PATH_BYTES], Error *error, const char *format, ...) PRINTF_LIKE(3) MUST_CHECK;

/* What follows the last slash. */
const char *last_component(const char *path);

bool path_is_folder(const char *path);

/* The longest leading part of the path that exists. */
void path_find_existing(const char path[MAX_PATH_BYTES], char existing[MAX_PATH_BYTES]);
