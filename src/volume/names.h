/* The names of the files in an output folder. */
#ifndef RECON_VOLUME_NAMES_H
#define RECON_VOLUME_NAMES_H

#include "volume/volume.h"

#define RECORD_NAME "recon.json"
#define PARAMETERS_NAME "recon.ini"
#define PREVIEW_NAME "preview.png"
#define JOURNAL_NAME "volume.journal"
#define LOCK_NAME ".recon.lock"

/* HDF5 keeps every source of a virtual data set open, and reads one that it cannot open as the fill value. So the
 * number of parts stays well below the lowest common limit on open files, 256. */
enum { MAX_PARTS = 64 };

typedef struct {
    char text[288];
} FileName;

const char *format_name(OutputFormat format);
bool format_from_name(const char *name, OutputFormat *format);

/* The file with the voxels of detector row `number` (tiff), part `number` (hdf5-parts), or the whole volume. */
FileName voxel_file_name(OutputFormat format, int number);

/* The master of hdf5-parts or the text header of raw; else NULL. */
const char *companion_name(OutputFormat format);

/* What a file is called until it is whole. */
FileName partial_name(const char *name);
bool name_is_partial(const char *name);
bool name_ends_with(const char *name, const char *ending);

/* Whether a run in this format writes `name`, whole or partial, beside its record and its parameters.
 * A NULL `shape` stands for every shape. */
bool name_is_written(const char *name, OutputFormat format, const VolumeShape *shape);

#endif
