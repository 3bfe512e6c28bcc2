#include "scan/formats/formats.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

extern const ScanFormat HDF5_SCAN_FORMAT, TIFF_SCAN_FORMAT;

/* The first that recognises a location reads it. */
static const ScanFormat *const FORMATS[] = {&HDF5_SCAN_FORMAT, &TIFF_SCAN_FORMAT};

const ScanFormat *scan_format_of(const ScanBuilder *builder, const Location *location, Error *error) {
    char names[128] = "";
    for (int i = 0; i < COUNT_OF(FORMATS); i++) {
        if (FORMATS[i]->recognises(builder, location)) return FORMATS[i];
        const char *separator = i == 0 ? "" : i + 1 < COUNT_OF(FORMATS) ? ", " : " or ";
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", separator, FORMATS[i]->name);
    }
    struct stat status;
    if (stat(location->path, &status) == 0 && status.st_size == 0)
        error_set(error, STATUS_INPUT, "%s is empty" DAMAGE_REMEDY, location->path);
    else
        error_set(error, STATUS_INPUT, "%s is not an %s file, or its header is damaged; check the path", location->path,
                  names);
    return NULL;
}
