/* The keys of another program's parameter file, each with its last value. */
#pragma once

#include "base/heap.h"

typedef struct {
    const char *name;  /* an item of a dictionary or of a list of options is "key.item" */
    const char *value; /* without quotes; NULL if only running the file would give it */
    int line;          /* 0 for the program's default */
    bool settled;      /* the translation has dealt with it */
} ForeignKey;

enum { MAX_FOREIGN_KEYS = 1000, MAX_PAR_BYTES = 1 << 18 };

typedef struct {
    const char *path;
    ForeignKey keys[MAX_FOREIGN_KEYS];
    int count;
    Heap heap; /* the caller frees it, also after a failure */
} ForeignFile;

/* Each fills a file that has only its path. A fault is STATUS_USAGE, with the line. */
bool par_file_read(ForeignFile *file, Error *error) MUST_CHECK;
bool conf_file_read(ForeignFile *file, Error *error) MUST_CHECK;

/* Both drop the key's earlier value and items. The texts are copied. */
bool foreign_file_set(ForeignFile *file, const char *name, const char *value, int line, Error *error) MUST_CHECK;
void foreign_file_unset(ForeignFile *file, const char *name);

/* NULL if the file lacks it. */
ForeignKey *foreign_file_find(ForeignFile *file, const char *name);
