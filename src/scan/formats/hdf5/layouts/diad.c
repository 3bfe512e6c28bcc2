/* Diamond's DIAD beamline: NeXus with keyed frames, but no NXtomo entry. */
#include "scan/formats/hdf5/layouts/layout.h"

static bool is_entry(hid_t group, const char *name) {
    (void)name;
    return h5_has(group, "imaging/data") && h5_has(group, "instrument/imaging/image_key");
}

const Layout DIAD_LAYOUT = {
    .name = "Diamond DIAD",
    .is_entry = is_entry,
    .places =
        {
            [PART_DATA] = {"imaging/data"},
            [PART_IMAGE_KEY] = {"instrument/imaging/image_key"},
            [PART_ANGLES] = {"imaging/gts_theta_value"},
        },
};
