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

static void make_label(const Option *option, const char *value, char label[MAX_LABEL]) {
    double number = 0;
    const bool real = option->type == KEY_REAL && number_scan(value, &number) != NUMBER_INVALID;
    if (real && decimals_needed(number, 2) >= 0) {
        snprintf(label, MAX_LABEL, "%.*f", decimals_needed(number, 2), number);
        return;
    }
    int length = 0;
    for (const char *at = last_component(value); *at && length < MAX_LABEL - 1; at++) {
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

static bool add_canonical(Sweep *sweep, const char *value, Error *error) {
    const char *key = sweep->option->name;
    for (int i = 0; i < sweep->count; i++)
        if (strcmp(sweep->trials[i].assignment + strlen(key) + 1, value) == 0)
            return FAIL(error, STATUS_USAGE, "%s comes twice; give each value once", text_excerpt(value).text);
    SweepTrial *trial = &sweep->trials[sweep->count];
    char label[MAX_LABEL];
    make_label(sweep->option, value, label);
    snprintf(trial->name, sizeof trial->name, "%s_%s", option_short_name(sweep->option), label);
    for (int copy = 2; name_is_taken(sweep, trial->name); copy++)
        snprintf(trial->name, sizeof trial->name, "%s_%s_%d", option_short_name(sweep->option), label, copy);
    trial->assignment = HEAP_PRINTF(sweep->heap, error, "%s=%s", key, value);
    sweep->count += trial->assignment != NULL;
    return trial->assignment != NULL;
}

static bool add_value(Sweep *sweep, const char *typed, Error *error) {
    if (sweep->count == MAX_TRIALS)
        return FAIL(error, STATUS_USAGE, "more than %d values; take a larger step, then sweep round the best",
                    MAX_TRIALS);
    if (!*typed) return FAIL(error, STATUS_USAGE, "a value is missing; give a list such as a,b,c or start:stop:step");
    Settings scratch;
    params_defaults(&scratch);
    if (!value_parse(sweep->option, typed, NULL, &scratch, error)) return false;
    char *value = params_key_value(&scratch, (int)(sweep->option - OPTIONS), error);
    const bool added = value && add_canonical(sweep, value, error);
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

static bool add_range(Sweep *sweep, char *text, Error *error) {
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
        if (!add_value(sweep, number_format(value).text, error)) return false;
    }
}

static bool add_values(Sweep *sweep, char *list, Error *error) {
    const Option *option = sweep->option;
    if (option->flags & NOT_SWEPT)
        return FAIL(error, STATUS_USAGE, "this key cannot be swept, since %s; use separate runs with --set",
                    option_in_section(option, "input") ? "a sweep is of one scan" : "it leaves the slice as it is");
    const bool numeric = option->type == KEY_REAL || option->type == KEY_INTEGER || option->type == KEY_TERMS ||
                         option->flags & TAKES_ONE_FOR_ALL;
    /* In 290:300:0,5 the comma could be a decimal mark, so ranges and lists do not mix. */
    if (numeric && strchr(list, ':')) return add_range(sweep, list, error);
    while (list)
        if (!add_value(sweep, text_trim(strsep(&list, ",")), error)) return false;
    return sweep->count > 0;
}

bool sweep_parse(const char *text, Sweep *sweep, Heap *heap, Error *error) {
    const char *values = NULL;
    *sweep = (Sweep){.option = option_of_assignment(text, &values, error), .heap = heap};
    if (!sweep->option) {
        error_prefix(error, "--sweep");
        return false;
    }
    sweep->trials = heap_allocate(heap, MAX_TRIALS, sizeof *sweep->trials, error);
    char *list = sweep->trials ? HEAP_PRINTF(heap, error, "%s", values) : NULL;
    const bool parsed = list && add_values(sweep, list, error);
    if (!parsed) error_prefix(error, "--sweep: %s", sweep->option->name);
    return parsed;
}
