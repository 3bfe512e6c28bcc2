/* Paths as typed, made absolute so that one place has one spelling. */
#pragma once

#include "params/settings.h"

/* Expands `~`, starts at `folder` (NULL for the working directory), and resolves `.`, `..` and the links among the
 * folders that exist. The last name stays, link or not, since it names the scan. */
bool paths_resolve(const char *typed, const char *folder, char path[MAX_PATH_BYTES], Error *error) MUST_CHECK;

/* Where the relative paths of a file start: its folder, or the working directory if it is a pipe. */
bool paths_folder_of(const char *file, char folder[MAX_PATH_BYTES], Error *error) MUST_CHECK;

/* Whether the first `length` bytes of `typed` name something. */
bool paths_exist(const char *typed, size_t length, const char *folder);

/* Replaces {name} and {parent} by the names that the resolved `input` gives, and {{ and }} by one brace. */
bool paths_fill_names(const char *pattern, const char *input, char path[MAX_PATH_BYTES], Error *error) MUST_CHECK;
