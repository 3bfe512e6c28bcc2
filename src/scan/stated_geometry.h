/* Reports what a scan states about its geometry and the settings do not use. */
#pragma once

#include "scan/scan.h"

void scan_report_ignored_geometry(const Scan *scan, const Settings *settings);
