#include "scan/formats/format.h"

#include <sys/stat.h>

extern const ScanFormat HDF5_SCAN_FORMAT, ESRF_SCAN_FORMAT, VOL_SCAN_FORMAT, ZARR_SCAN_FORMAT, IMAGES_SCAN_FORMAT;

/* The first that recognises a location reads it. */
static const ScanFormat *const FORMATS[] = {&HDF5_SCAN_FORMAT, &ESRF_SCAN_FORMAT, &VOL_SCAN_FORMAT, &ZARR_SCAN_FORMAT,
                                            &IMAGES_SCAN_FORMAT};

const ScanFormat *scan_format_of(const ScanBuilder *builder, const Location *location, Error *error) {
    for (int i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i]->recognises(builder, location)) return FORMATS[i];
    struct stat status;
    if (stat(location->path, &status) == 0 && status.st_size == 0)
        error_set(error, STATUS_INPUT, "%s is empty" DAMAGE_REMEDY, location->path);
    else
        error_set(error, STATUS_INPUT,
                  "%s is not an HDF5 or TIFF file, nor EDF or FITS, or its header is damaged; check the path",
                  location->path);
    return NULL;
}
