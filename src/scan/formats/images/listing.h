/* The image files that a file name, folder or pattern stands for. */
#pragma once

#include "base/heap.h"

typedef enum { LISTED_FILE, LISTED_FOLDER, LISTED_PATTERN } Listed;

typedef struct {
    char **paths;
    int count, capacity;
    Listed how;
    Heap heap; /* of the paths */
} FileList;

/* Appends at least one file, in no order, to a list that starts zeroed. Hidden files, `._` ones among them, are left
 * out. file_list_release() follows, also after a failure. */
bool file_list_read(const char *path, FileList *list, Error *error) MUST_CHECK;
void file_list_release(FileList *list);

/* Appends those files of the folder that match `pattern`, or with NULL have an image format's extension. */
bool file_list_read_folder(const char *folder, const char *pattern, FileList *list, Error *error) MUST_CHECK;

/* Appends a copy of the path. */
bool file_list_add(FileList *list, const char *path, Error *error) MUST_CHECK;
