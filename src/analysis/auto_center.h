/* The centre search on the sample of rows. */
#pragma once

#include "analysis/center/center.h"
#include "analysis/sinograms.h"

/* The fit counts columns of the whole detector, and its slope is what straightening has left. The sinograms may be left
 * cropped to the columns in use. */
bool auto_center_find(Sinograms *sinograms, CenterFit *fit, Error *error) MUST_CHECK;
