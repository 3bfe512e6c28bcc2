/* The sizes of units, by their names as files spell them. NAN for a name that is not known. */
#pragma once

double length_unit_um(const char *name);
double energy_unit_kev(const char *name);
