/* What NAME.info or NAME.xml states about an ESRF scan. */
#pragma once

#include "base/sizes.h"

typedef enum {
    ESRF_VIEWS,
    ESRF_FLAT_INTERVAL, /* in views */
    ESRF_FLATS,         /* in a series */
    ESRF_DARKS,
    ESRF_COLUMNS,
    ESRF_ROWS,
    ESRF_RANGE_DEG, /* the first that is no count */
    ESRF_ENERGY_KEV,
    ESRF_DISTANCE_MM,
    ESRF_PIXEL_SIZE_UM,
    ESRF_FIELDS
} EsrfField;

/* A value is 0 unless stated. Only the range may be negative, and counts are whole and at most MAX_FRAMES. */
typedef struct {
    double values[ESRF_FIELDS];
    char path[MAX_PATH_BYTES]; /* of the file that gave the number of views */
} EsrfDescription;

static inline int esrf_count(const EsrfDescription *description, EsrfField field) {
    return (int)description->values[field];
}

/* Each reads one file into a zeroed description. */
bool esrf_read_info(const char *path, EsrfDescription *description, Error *error) MUST_CHECK;
bool esrf_read_xml(const char *path, EsrfDescription *description, Error *error) MUST_CHECK;

/* Reads `stem`.info, and takes what that lacks from `stem`.xml. One of them must give the number of views. */
bool esrf_describe(const char *stem, EsrfDescription *description, Error *error) MUST_CHECK;
