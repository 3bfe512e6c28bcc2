/* NeXus files, built in memory. HDF5 never sees the output folder, so it adds no locks and no failures of its own. */
#ifndef RECON_VOLUME_NEXUS_H
#define RECON_VOLUME_NEXUS_H

#include "volume/volume.h"

/* The bytes before the voxels in a file of `slices` slices: the whole volume, or one part. The caller frees them. */
bool nexus_header(const Volume *volume, int slices, Bytes *header, Error *error) MUST_CHECK;

/* The whole master of hdf5-parts, where slice i lies in part i % parts. The caller frees it. */
bool nexus_master(const Volume *volume, int parts, Bytes *master, Error *error) MUST_CHECK;

#endif
