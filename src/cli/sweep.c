#include "cli/sweep.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "params/params.h"
#include "params/values.h"

enum { MAX_DECIMALS = 12, MAX_LABEL = 160 };

/* The fewest decimals, from `least`, that give the number back exactly; -1 if it needs too many. */
static int decimals_needed(double value, int least) {
    for (int decimals = least; decimals <= MAX_DECIMALS && fabs(value) < 1e15; decimals++) {
        char text[64];
        snprintf(text, sizeof text, "%.*f", decimals, value);
        if (strtod(text, NULL) == value) return decimals;
    }
    return -1;
}

/* `size` is the room in `label`. */
static void make_label(const Option *option, const char *value, char *label, int size) {
    double number = 0;
    const bool real = option->type == KEY_REAL && number_scan(value, &number) != NUMBER_INVALID;
    if (real && decimals_needed(number, 2) >= 0) {
        snprintf(label, (size_t)size, "%.*f", decimals_needed(number, 2), number);
        return;
    }
    int length = 0;
    for (const char *at = last_component(value); *at && length < size - 1; at++) {
        if (*at == ' ' && at > value && at[-1] == ',') continue;
        label[length++] = (char)(isalnum((unsigned char)*at) || strchr(".+-", *at) ? *at : *at == ':' ? '-' : '_');
    }
    label[length] = '\0';
}

/* Case is ignored, as some file systems do. */
static bool name_is_taken(const Sweep *sweep, const char *name) {
    for (int i = 0; i < sweep->count; i++)
        if (strcasecmp(sweep->trials[i].name, name) == 0) return true;
    return false;
}

static void add_trial(Sweep *sweep) {
    SweepTrial *trial = &sweep->trials[sweep->count];
    int length = 0, rest = sweep->count;
    for (int i = 0; i < sweep->key_count; i++) {
        const SweepKey *key = &sweep->keys[i];
        char label[MAX_LABEL];
        trial->values[i] = rest % key->count;
        rest /= key->count;
        make_label(key->option, sweep_value(key, trial->values[i]), label, MAX_LABEL / sweep->key_count);
        length += snprintf(trial->name + length, sizeof trial->name - (size_t)length, "%s%s_%s", i ? "_" : "",
                           option_short_name(key->option), label);
    }
    for (int copy = 2; name_is_taken(sweep, trial->name); copy++)
        snprintf(trial->name + length, sizeof trial->name - (size_t)length, "_%d", copy);
    sweep->count++;
}

static bool add_canonical(SweepKey *key, const char *value, Heap *heap, Error *error) {
    for (int i = 0; i < key->count; i++)
        if (strcmp(sweep_value(key, i), value) == 0)
            return FAIL(error, STATUS_USAGE, "%s comes twice; give each value once", text_excerpt(value).text);
    char *assignment = HEAP_PRINTF(heap, error, "%s=%s", key->option->name, value);
    if (assignment) key->assignments[key->count++] = assignment;
    return assignment != NULL;
}

static bool add_value(SweepKey *key, const char *typed, Heap *heap, Error *error) {
    if (key->count == MAX_TRIALS)
        return FAIL(error, STATUS_USAGE, "more than %d values; take a larger step, then sweep round the best",
                    MAX_TRIALS);
    if (!*typed) return FAIL(error, STATUS_USAGE, "a value is missing; give a list such as a,b,c or start:stop:step");
    Settings scratch;
    params_defaults(&scratch);
    if (!value_parse(key->option, typed, NULL, &scratch, error)) return false;
    char *value = params_key_value(&scratch, (int)(key->option - OPTIONS), error);
    const bool added = value && add_canonical(key, value, heap, error);
    free(value);
    return added;
}

/* start + i step in decimal arithmetic, so that 0.1:0.4:0.1 tries 0.3 and not 0.30000000000000004. */
static double decimal_term(double start, double step, int index) {
    const double term = start + index * step;
    const int decimals = max_int(decimals_needed(start, 0), decimals_needed(step, 0));
    char text[400];
    if (decimals_needed(start, 0) < 0 || decimals_needed(step, 0) < 0) {
        snprintf(text, sizeof text, "%.14g", term);
    } else {
        snprintf(text, sizeof text, "%.*f", decimals, term);
    }
    return strtod(text, NULL);
}

static bool add_range(SweepKey *key, char *text, Heap *heap, Error *error) {
    double numbers[3] = {0, 0, 1};
    const bool commas = strchr(text, ',') != NULL;
    for (int i = 0; text; i++)
        if (i == 3 || commas || !number_parse(text_trim(strsep(&text, ":")), &numbers[i], error))
            return FAIL(error, STATUS_USAGE, "a range of values is start:stop or start:stop:step, as in 290:300:0.5");
    const double start = numbers[0], stop = numbers[1], step = numbers[2];
    if (step == 0 || start == stop || (stop > start) != (step > 0))
        return FAIL(error, STATUS_USAGE,
                    "the range is empty; the step must lead from the start to the stop, which is excluded");
    for (int i = 0;; i++) {
        const double value = decimal_term(start, step, i);
        if (step > 0 ? value >= stop : value <= stop) return true;
        if (!add_value(key, number_format(value).text, heap, error)) return false;
    }
}

static bool add_values(SweepKey *key, char *list, Heap *heap, Error *error) {
    const Option *option = key->option;
    if (option->flags & NOT_SWEPT)
        return FAIL(error, STATUS_USAGE, "this key cannot be swept, since %s; use separate runs with --set",
                    option_in_section(option, "input") ? "a sweep is of one scan" : "it leaves the slice as it is");
    const bool numeric = option->type == KEY_REAL || option->type == KEY_INTEGER || option->type == KEY_TERMS ||
                         option->flags & TAKES_ONE_FOR_ALL;
    /* In 290:300:0,5 the comma could be a decimal mark, so ranges and lists do not mix. */
    if (numeric && strchr(list, ':')) return add_range(key, list, heap, error);
    while (list)
        if (!add_value(key, text_trim(strsep(&list, ",")), heap, error)) return false;
    return key->count > 0;
}

static bool parse_key(const char *text, SweepKey *key, Heap *heap, Error *error) {
    const char *values = NULL;
    key->option = option_of_assignment(text, &values, error);
    if (!key->option) {
        error_prefix(error, "--sweep");
        return false;
    }
    key->assignments = heap_allocate(heap, MAX_TRIALS, sizeof *key->assignments, error);
    char *list = key->assignments ? HEAP_PRINTF(heap, error, "%s", values) : NULL;
    const bool parsed = list && add_values(key, list, heap, error);
    if (!parsed) error_prefix(error, "--sweep: %s", key->option->name);
    return parsed;
}

bool sweep_parse(const char *const *texts, int key_count, Sweep *sweep, Heap *heap, Error *error) {
    *sweep = (Sweep){.key_count = key_count};
    int count = 1;
    for (int i = 0; i < key_count; i++) {
        if (!parse_key(texts[i], &sweep->keys[i], heap, error)) return false;
        count *= sweep->keys[i].count;
    }
    if (sweep->keys[0].option == sweep->keys[1].option)
        return FAIL(error, STATUS_USAGE, "--sweep: %s is given twice; put all its values in one list",
                    sweep->keys[0].option->name);
    if (count > MAX_TRIALS)
        return FAIL(error, STATUS_USAGE,
                    "--sweep: %d values times %d are more than %d slices; take larger steps, then sweep round the best",
                    sweep->keys[0].count, sweep->keys[1].count, MAX_TRIALS);
    sweep->trials = heap_allocate(heap, count, sizeof *sweep->trials, error);
    while (sweep->trials && sweep->count < count) add_trial(sweep);
    return sweep->trials != NULL;
}

static bool is_among(const SweepKey *key, const char *const *names) {
    while (*names && strcmp(key->option->name, *names) != 0) names++;
    return *names != NULL;
}

static bool shapes_beam(const SweepKey *key) {
    static const char *const names[] = {"geometry.laminography_deg", "geometry.source_distance_mm",
                                        "geometry.detector_distance_mm", "geometry.center_row", NULL};
    return is_among(key, names);
}

/* These say where the views were taken from, and leave the noise as it is. A tilt or a vertical shift is not among
 * them, because resampling lowers the noise and so raises the score. */
bool sweep_key_is_judged(const SweepKey *key) {
    static const char *const names[] = {"geometry.center",      "geometry.shifts",      "input.angles",
                                        "input.angle_step_deg", "input.angle_last_deg", NULL};
    return is_among(key, names) || shapes_beam(key);
}

bool sweep_shapes_beam(const Sweep *sweep) {
    for (int key = 0; key < sweep->key_count; key++)
        if (shapes_beam(&sweep->keys[key])) return true;
    return false;
}

/* A laminography angle of 0 would be a parallel beam, so its neighbour stands in. */
static int middle_value(const SweepKey *key) {
    const int middle = key->count / 2;
    const bool upright = strcmp(key->assignments[middle], "geometry.laminography_deg=0") == 0;
    return max_int(middle - upright, 0);
}

int sweep_trial_of_middle_beam(const Sweep *sweep) {
    static const char *const others[] = {"geometry.pixel_size_um", "geometry.detector_pixel_um", "geometry.tilt_deg",
                                         NULL};
    bool varies = sweep_shapes_beam(sweep);
    int trial = 0;
    for (int i = sweep->key_count - 1; i >= 0; i--) {
        const SweepKey *key = &sweep->keys[i];
        varies = varies || is_among(key, others);
        trial = trial * key->count + middle_value(key);
    }
    return varies ? trial : -1;
}
