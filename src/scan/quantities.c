/* Pixel size, energy and distance. Sites use different units at the same paths, so only a stated unit counts. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "scan/survey.h"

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

typedef struct {
    Part part;
    const char *label, *key, *unit_name;
    const Unit *units;
    double unit_size;
} Quantity;

static double unit_size(const Unit *units, const char *name) {
    for (; units->name; units++) {
        char plural[32];
        snprintf(plural, sizeof plural, "%ss", units->name);
        if (strcasecmp(name, units->name) == 0 || (strlen(plural) > 4 && strcasecmp(name, plural) == 0))
            return units->size;
    }
    return NAN;
}

/* Some sites log a value for every frame. NAN unless it is positive, and steady within 1%. */
static double steady_value(const Numbers *numbers) {
    const double value = numbers->count > 0 ? numbers->values[numbers->count / 2] : NAN;
    for (int i = 0; i < numbers->count; i++)
        if (!(fabs(numbers->values[i] - value) <= 0.01 * value)) return NAN;
    return value > 0 ? value : NAN;
}

static double find_quantity(Survey *survey, const Quantity *quantity) {
    char path[MAX_PATH_BYTES];
    for (int i = 0; entry_place(&survey->entry, quantity->part, i, path); i++) {
        Numbers numbers;
        Error ignored;
        if (!h5_read_numbers(survey->root, path, &numbers, &ignored)) continue;
        const double stated = steady_value(&numbers);
        free(numbers.values);
        if (isnan(stated)) continue;
        /* A later place holds a lesser kind of value, so it is no stand-in for one that only lacks its unit. */
        const double value = stated * (unit_size(quantity->units, numbers.unit.text) / quantity->unit_size);
        if (isfinite(value))
            survey_note(survey, quantity->label, "%.6g %s, from %s", value, quantity->unit_name, path);
        else
            survey_note(survey, quantity->label,
                        "not used: %s is %.6g, in no known unit; set geometry.%s if it is needed", path, stated,
                        quantity->key);
        return isfinite(value) ? value : NAN;
    }
    return NAN;
}

void survey_quantities(Survey *survey) {
    Scan *scan = survey->scan;
    scan->pixel_size_um =
        find_quantity(survey, &(Quantity){PART_PIXEL_SIZE, "pixel", "pixel_size_um", "um", LENGTHS, 1});
    scan->energy_kev = find_quantity(survey, &(Quantity){PART_ENERGY, "energy", "energy_kev", "keV", ENERGIES, 1});
    scan->propagation_distance_mm =
        find_quantity(survey, &(Quantity){PART_DISTANCE, "distance", "propagation_distance_mm", "mm", LENGTHS, 1e3});
}
