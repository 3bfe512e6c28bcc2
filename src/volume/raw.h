/* The text header of the raw format. */
#ifndef RECON_VOLUME_RAW_H
#define RECON_VOLUME_RAW_H

#include "volume/volume.h"

/* The content of volume.vol.info. The caller frees it. */
bool raw_info(const Volume *volume, Bytes *info, Error *error) MUST_CHECK;

#endif
