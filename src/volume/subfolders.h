/* Files in folders below the output folder. Their names are paths from it, such as `a/b/file`. */
#pragma once

#include "volume/folder.h"

/* Writes a file as folder_put_strips() does, after making the folders that lead to it. */
bool subfolder_put(const Folder *top, const char *name, Strips *content, Error *error) MUST_CHECK;

/* An absent file is no failure. Under output.sync, the file stays away after a loss of power. */
bool subfolder_remove(const Folder *top, const char *name, Error *error) MUST_CHECK;

/* Makes an NFS client forget which names it has found absent on the way to this file. */
void subfolder_refresh(const Folder *top, const char *name);

/* Adds the contents of each folder in the listing that `enters` accepts, and so on below. Deeper names come later. */
bool subfolders_list(const Folder *top, NameTest enters, const void *context, Listing *listing,
                     Error *error) MUST_CHECK;
