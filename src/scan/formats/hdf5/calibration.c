/* The attributes that recon gives a volume's data set. Fiji and ilastik write element_size_um too. */
#include <string.h>

#include "scan/formats/hdf5/file.h"
#include "scan/formats/hdf5/values.h"

void hdf5_read_calibration(const ScanBuilder *builder, Calibration *calibration) {
    const ScanFile *file = builder->file;
    Error ignored;
    const hid_t data = h5_open(file->root, file->views_path, &ignored);
    double size[3], range[2];
    if (h5_attribute_numbers(data, "element_size_um", 3, size)) {
        calibration->depth_um = size[0];
        calibration->width_um = size[2];
    }
    calibration->per_cm = strcmp(h5_attribute_text(data, "units").text, "1/cm") == 0;
    /* Another program's range may be a mere minimum and maximum. */
    if (strcmp(h5_attribute_text(file->root, "creator").text, "recon") == 0 &&
        h5_attribute_numbers(data, "range", 2, range))
        memcpy(calibration->range, range, sizeof range);
    h5_close(data);
}
