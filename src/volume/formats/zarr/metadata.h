/* The zarr.json files of an OME-Zarr 0.5 image. Each function returns text for free(), or NULL without memory. */
#pragma once

#include "volume/formats/zarr/shard.h"

char *zarr_describe_level(const ZarrImage *image, int number);

/* `display_range` has the stored values that a viewer shows as black and as white. */
char *zarr_describe_image(const ZarrImage *image, const Volume *volume, const double display_range[2]);
