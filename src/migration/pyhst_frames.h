/* Which files a PyHST parameter file takes as views, flats and darks, and at which angles. */
#pragma once

#include "migration/translation.h"

/* Returns the angle that the views span in radians, or NAN if they have a list of angles. */
double carry_pyhst_frames(Translation *translation);

/* Once the scan is open: remarks on flats that recon would use otherwise. */
void compare_pyhst_flats(Translation *translation);
