/* The formats that keep many slices in a file. A container is laid out whole under its partial name, filled in any
 * order, and renamed when the volume is complete. Of n containers, number i % n takes slice i: a file accepts one
 * write at a time, and this way the writers of neighbouring slices do not meet. */
#pragma once

#include "volume/store.h"

/* HDF5 keeps every source of a virtual data set open, and reads one that it cannot open as the fill value. So the
 * number of containers stays well below the lowest common limit on open files, 256. */
enum { MAX_CONTAINERS = 64 };

/* New files get the standard encoding. The first release left the choice to HDF5, which from version 2 on makes
 * another: such files are recognised, and filled as they are. */
typedef enum { ENCODING_STANDARD, ENCODING_HDF5_2, ENCODING_COUNT } HeaderEncoding;

typedef struct {
    Bytes header; /* all that comes before the voxels, from malloc() */
    int64_t file_bytes;
} ContainerLayout;

typedef struct ContainerFormat {
    int most_files;
    bool (*lay_out)(const Volume *volume, HeaderEncoding encoding, int slices, ContainerLayout *layout, Error *error);
    /* Writes what follows the voxels; may be NULL. False leaves the cause in errno. */
    bool (*write_trailer)(const Volume *volume, int file);
    /* A small file that is written last and describes the others, or NULL. The caller frees its content. */
    const char *companion;
    bool (*make_companion)(const Volume *volume, HeaderEncoding encoding, int files, Bytes *content, Error *error);
} ContainerFormat;

extern const StoreMethods CONTAINER_METHODS;
