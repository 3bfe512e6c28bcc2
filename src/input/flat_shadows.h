/* Finds the flats that show the sample, by comparing them with the other flats. */
#pragma once

#include "input/frame_levels.h"

/* `levels` has each kind, with all the flats; `dark` and `beam` are the usual levels. Marks those to leave out, and
 * reports them. If most flats show the sample, none is marked, and that is reported. */
bool find_shadowed_flats(const Settings *settings, const Scan *scan, const Levels *levels, float dark, float beam,
                         bool *shadowed, Error *error) MUST_CHECK;
