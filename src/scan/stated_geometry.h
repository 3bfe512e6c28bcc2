/* Takes the flips that a scan states, and reports what it states about its geometry and the settings do not use. */
#pragma once

#include "scan/scan.h"

/* Before any frame is read. */
void scan_choose_flip(Scan *scan, Flip given);

void scan_report_ignored_geometry(const Scan *scan, const Settings *settings);
