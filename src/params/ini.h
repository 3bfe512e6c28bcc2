/* The sections and keys of an INI file, in order, with their line numbers and whole values. */
#pragma once

#include "base/heap.h"

typedef struct {
    int line;
    char *name;  /* of the section or the key, in lower case */
    char *typed; /* all that follows the `=`, with its quotes and comment; NULL for a heading */
} IniEntry;

typedef struct {
    char path[MAX_PATH_BYTES];   /* as given, for messages */
    char folder[MAX_PATH_BYTES]; /* where its relative paths start */
    IniEntry *entries;
    int count;
} IniFile;

/* A fault of the file is STATUS_USAGE. */
IniFile *ini_read(const char *path, Heap *heap, Error *error) MUST_CHECK;
