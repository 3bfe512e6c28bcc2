/* Data Exchange, as APS, ALS, TOMCAT, Elettra and DanMAX write it. */
#include <string.h>

#include "scan/formats/hdf5/layouts/layout.h"

#define INSTRUMENT "../measurement/instrument/"
#define ROTATION "../process/acquisition/rotation/"

static bool is_entry(hid_t group, const char *name) {
    return (strcmp(name, "exchange") == 0 || strncmp(name, "exchange_", 9) == 0) && h5_has(group, "data");
}

/* detector/pixel_size is before magnification and source/energy is the storage ring's, so neither is here. */
const Layout EXCHANGE_LAYOUT = {
    .name = "Data Exchange",
    .is_entry = is_entry,
    .places =
        {
            [PART_DATA] = {"data"},
            [PART_ANGLES] = {"theta"},
            [PART_FLATS] = {"data_white_pre", "data_white"},
            [PART_FLATS_AFTER] = {"data_white_post"},
            [PART_DARKS] = {"data_dark_pre", "data_dark"},
            [PART_DARKS_AFTER] = {"data_dark_post"},
            [PART_ANGLE_START] = {ROTATION "rotation_start"},
            [PART_ANGLE_STEP] = {ROTATION "rotation_step"},
            [PART_ANGLE_COUNT] = {ROTATION "num_angles"},
            [PART_PIXEL_SIZE] = {INSTRUMENT "detection_system/objective/resolution",
                                 INSTRUMENT "detector/actual_pixel_size_x"},
            [PART_ENERGY] = {INSTRUMENT "monochromator/energy"},
            [PART_DISTANCE] = {INSTRUMENT "camera_motor_stack/setup/camera_distance"},
        },
};
