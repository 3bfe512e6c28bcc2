/* NeXus NXtomo, as ESRF and Diamond write it: one stack of all frames, with a key and an angle for each. */
#include <strings.h>

#include "scan/formats/hdf5/layouts/layout.h"
#include "scan/formats/hdf5/values.h"

static bool is_entry(hid_t group, const char *name) {
    (void)name;
    if (h5_has(group, "definition")) return strcasecmp(h5_dataset_text(group, "definition").text, "NXtomo") == 0;
    return strcasecmp(h5_attribute_text(group, "definition").text, "NXtomo") == 0 ||
           (h5_has(group, "instrument/detector/image_key") && h5_has(group, "sample/rotation_angle"));
}

/* ESRF's image_key calls alignment views 0, like views; only image_key_control tells them apart. */
const Layout NXTOMO_LAYOUT = {
    .name = "NXtomo",
    .is_entry = is_entry,
    .places =
        {
            [PART_DATA] = {"instrument/detector/data", "data/data"},
            [PART_IMAGE_KEY] = {"instrument/detector/image_key_control", "instrument/detector/image_key",
                                "data/image_key"},
            [PART_ANGLES] = {"sample/rotation_angle", "data/rotation_angle"},
            [PART_PIXEL_SIZE] = {"sample/x_pixel_size", "instrument/detector/x_pixel_size"},
            [PART_ENERGY] = {"instrument/beam/incident_energy", "beam/incident_energy",
                             "instrument/monochromator/energy"},
            [PART_DISTANCE] = {"sample/propagation_distance", "instrument/detector/distance"},
            [PART_COLUMNS_FLIPPED] = {"instrument/detector/x_flipped"},
            [PART_ROWS_FLIPPED] = {"instrument/detector/y_flipped"},
            [PART_DETECTOR_TRANSFORMATIONS] = {"instrument/detector/transformations"},
            [PART_SOURCE_DISTANCE] = {"instrument/source/distance"},
            [PART_SAMPLE_X] = {"sample/x_translation"},
            [PART_SAMPLE_Y] = {"sample/y_translation"},
            [PART_SAMPLE_Z] = {"sample/z_translation"},
        },
};
