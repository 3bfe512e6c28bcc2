/* The "key=value" lines with which ImageJ, and recon after it, describe a volume in its first page. */
#pragma once

#include "scan/builder.h"
#include "scan/calibration.h"

/* An image file of another format states nothing. */
void tiff_read_calibration(const ScanBuilder *builder, Calibration *calibration);
