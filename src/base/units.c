#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    double size;
} Unit;

/* In micrometres. The two signs for micro differ, and the third is the first in Latin-1. */
static const Unit LENGTHS[] = {
    {"nm", 1e-3},        {"nanometer", 1e-3}, {"nanometre", 1e-3}, {"um", 1},         {"\u00b5m", 1},
    {"\u03bcm", 1},      {"\xb5m", 1},        {"micron", 1},       {"micrometer", 1}, {"micrometre", 1},
    {"mm", 1e3},         {"millimeter", 1e3}, {"millimetre", 1e3}, {"cm", 1e4},       {"centimeter", 1e4},
    {"centimetre", 1e4}, {"m", 1e6},          {"meter", 1e6},      {"metre", 1e6},    {NULL, 0},
};

/* In keV. */
static const Unit ENERGIES[] = {
    {"eV", 1e-3}, {"electron_volt", 1e-3}, {"keV", 1}, {"kiloelectron_volt", 1}, {"J", 1 / 1.602176634e-16}, {NULL, 0},
};

static double unit_size(const Unit *units, const char *name) {
    for (; units->name; units++) {
        char plural[32];
        snprintf(plural, sizeof plural, "%ss", units->name);
        if (strcasecmp(name, units->name) == 0 || (strlen(plural) > 4 && strcasecmp(name, plural) == 0))
            return units->size;
    }
    return NAN;
}

double length_unit_um(const char *name) {
    return unit_size(LENGTHS, name);
}

double energy_unit_kev(const char *name) {
    return unit_size(ENERGIES, name);
}
