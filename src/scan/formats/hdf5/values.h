/* The small things of an HDF5 file: texts and lists of numbers. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/objects.h"

/* Fixed or variable strings, or arrays of bytes; several strings are joined by colons. "" when there is none. */
typedef struct {
    char text[256];
} Label;

Label h5_attribute_text(hid_t object, const char *name);
Label h5_dataset_text(hid_t group, const char *path);

/* False unless the attribute is `count` numbers. */
bool h5_attribute_numbers(hid_t object, const char *name, int count, double *numbers);

/* One number, which may be stored as text; else NAN. */
double h5_attribute_number(hid_t object, const char *name);

typedef struct {
    double *values; /* after success, the caller frees them */
    int count;
    Label unit;
} Numbers;

/* A scalar or a list, which may be empty. Refuses one that is not wholly written. */
bool h5_read_numbers(hid_t group, const char *path, Numbers *numbers, Error *error) MUST_CHECK;
