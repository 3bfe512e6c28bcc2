/* The tiff-stack format: one BigTIFF with a page for each slice. */
#include "volume/formats/containers.h"
#include "volume/formats/tiff_header.h"

static bool lay_out(const Volume *volume, int slices, ContainerLayout *layout, Error *error) {
    (void)slices;
    TiffHeader *header = allocate(1, sizeof *header, error);
    if (header) tiff_stack_header(volume, header);
    *layout = (ContainerLayout){.header = {header, sizeof *header}, .file_bytes = tiff_stack_bytes(volume)};
    return header != NULL;
}

static const ContainerFormat CONTAINER = {
    .most_files = 1, .lay_out = lay_out, .write_trailer = tiff_write_stack_directories};

const VolumeFormat TIFF_STACK_FORMAT = {.name = "tiff-stack",
                                        .depth = 1,
                                        .voxel_files = {"volume", 0, ".tif"},
                                        .methods = &CONTAINER_METHODS,
                                        .container = &CONTAINER};
