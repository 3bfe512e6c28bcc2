/* The raw format: bare voxels, and a text file that describes them. */
#include <math.h>
#include <stdio.h>

#include "volume/formats/containers.h"

enum { INFO_VERSION = 1, INFO_CAPACITY = 1024 };

/* The title and the keys for the sizes, voxel size and byte order are those that readers of PyHST's volumes expect. */
static bool make_info(const Volume *volume, HeaderEncoding encoding, int files, Bytes *info, Error *error) {
    (void)encoding, (void)files;
    const VolumeShape *shape = &volume->shape;
    char *text = allocate(INFO_CAPACITY, 1, error), *end = text;
    if (!text) return false;
    end += sprintf(end, "! PyHST_SLAVE VOLUME INFO FILE\nNUM_X = %d\nNUM_Y = %d\nNUM_Z = %d\n", shape->width,
                   shape->height, shape->slices);
    if (shape->voxel_size_um > 0)
        end += sprintf(end, "voxelSize = %.12g\nvoxelSizeZ = %.12g\n", shape->voxel_size_um,
                       shape->voxel_size_um * shape->row_step);
    end += sprintf(end, "BYTEORDER = LOWBYTEFIRST\nTYPE = %s\nUNITS = %s\n", volume_type_name(volume->type),
                   volume_units_name(volume->units));
    if (!isnan(volume->range[0]))
        end += sprintf(end, "RANGE_LOW = %.17g\nRANGE_HIGH = %.17g\n", volume->range[0], volume->range[1]);
    end += sprintf(end, "FIRST_ROW = %d\nROW_STEP = %d\nFORMAT_VERSION = %d\n", shape->first_row, shape->row_step,
                   INFO_VERSION);
    *info = (Bytes){text, end - text};
    return true;
}

static bool lay_out(const Volume *volume, HeaderEncoding encoding, int slices, ContainerLayout *layout, Error *error) {
    (void)encoding, (void)error;
    layout->file_bytes = slices * volume_slice_bytes(volume);
    return true;
}

static const ContainerFormat CONTAINER = {
    .most_files = 1, .lay_out = lay_out, .companion = "volume.vol.info", .make_companion = make_info};

const VolumeFormat RAW_FORMAT = {.name = "raw",
                                 .depth = 1,
                                 .voxel_files = {"volume", 0, ".vol"},
                                 .methods = &CONTAINER_METHODS,
                                 .container = &CONTAINER};
