#include "params/values.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "params/paths.h"
#include "params/ranges.h"
#include "params/suggest.h"

/* One value on its way into Settings. The parser may cut up `text`. */
typedef struct {
    const Option *option;
    char *text;
    const char *folder;
    const Settings *settings;
    void *field;
} Reading;

static const char BYTE_UNITS[] = "KMGT";

static bool check_limits(const Option *option, double value, Error *error) {
    const bool low = option->flags & ABOVE_LEAST ? value <= option->least : value < option->least;
    return (!low && value <= option->most) ||
           FAIL(error, STATUS_USAGE, "%s is too %s", number_format(value).text, low ? "small" : "large");
}

/* "yes" or "no" for any spelling of them, else the text itself. */
static const char *plain_switch(const char *text) {
    static const char *const spellings[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (int i = 0; i < COUNT_OF(spellings); i++)
        if (text_same_word(text, spellings[i])) return spellings[i % 2];
    return text;
}

static bool parse_keyword(const Reading *reading, Error *error) {
    const char *const *keywords = reading->option->keywords;
    Suggestion nearest = {0};
    for (int i = 0; keywords[i]; i++) {
        suggestion_offer(&nearest, reading->text, keywords[i], keywords[i]);
        if (!text_same_word(plain_switch(reading->text), keywords[i])) continue;
        memcpy(reading->field, &i, sizeof i);
        return true;
    }
    if (nearest.distance > 2) return FAIL(error, STATUS_USAGE, "unknown value '%s'", text_excerpt(reading->text).text);
    return FAIL(error, STATUS_USAGE, "unknown value '%s' (did you mean %s?)", text_excerpt(reading->text).text,
                nearest.best);
}

static void print_keyword(const Option *option, const void *field, FILE *stream) {
    fputs(option->keywords[*(const int *)field], stream);
}

static bool parse_switch(const Reading *reading, Error *error) {
    const char *word = plain_switch(reading->text);
    *(bool *)reading->field = strcmp(word, "yes") == 0;
    return word != reading->text || FAIL(error, STATUS_USAGE, "unknown value '%s'", text_excerpt(word).text);
}

static void print_switch(const Option *option, const void *field, FILE *stream) {
    (void)option;
    fputs(*(const bool *)field ? "yes" : "no", stream);
}

static bool parse_integer(const Reading *reading, Error *error) {
    int *value = reading->field;
    const char *const *keywords = reading->option->keywords;
    for (int i = 0; keywords && keywords[i]; i++) {
        *value = -1 - i;
        if (text_same_word(reading->text, keywords[i])) return true;
    }
    if (!number_parse_int(reading->text, value, error) || !check_limits(reading->option, *value, error)) return false;
    return !(reading->option->flags & ONLY_ODD) || *value % 2 || FAIL(error, STATUS_USAGE, "%d is even", *value);
}

static void print_integer(const Option *option, const void *field, FILE *stream) {
    const int value = *(const int *)field;
    if (option->keywords && value < 0)
        fputs(option->keywords[-1 - value], stream);
    else
        fprintf(stream, "%d", value);
}

static int real_count(const Option *option) {
    return option->type == KEY_REAL ? 1 : option->type == KEY_INTERVAL ? 2 : option->type == KEY_XYZ ? 3 : 0;
}

static bool parse_real(const Reading *reading, Error *error) {
    double *value = reading->field;
    return number_parse(reading->text, value, error) && check_limits(reading->option, *value, error);
}

/* The count tells whether the commas of "0,5 1,5" separate numbers or mark decimals. */
static bool parse_reals(const Reading *reading, Error *error) {
    const int wanted = real_count(reading->option);
    double *values = reading->field;
    for (int decimal_commas = 0; decimal_commas < 2; decimal_commas++) {
        char text[512], *items[3];
        const bool fits = snprintf(text, sizeof text, "%s", reading->text) < (int)sizeof text;
        const int count = fits ? list_split(text, decimal_commas, items, wanted) : -1;
        if (count != wanted && !(count == 1 && reading->option->flags & TAKES_ONE_FOR_ALL)) continue;
        for (int i = 0; i < wanted; i++)
            if (!parse_real(&(Reading){.option = reading->option, .text = items[i % count], .field = values + i},
                            error))
                return false;
        return wanted != 2 || values[0] < values[1] || FAIL(error, STATUS_USAGE, "the first number must be the lower");
    }
    return FAIL(error, STATUS_USAGE, "'%s' is not %d numbers", text_excerpt(reading->text).text, wanted);
}

static void print_reals(const Option *option, const void *field, FILE *stream) {
    for (int i = 0; i < real_count(option); i++)
        fprintf(stream, "%s%s", i ? ", " : "", number_format(((const double *)field)[i]).text);
}

/* With one number allowed, the count cannot tell what the comma of "0,1" is. */
static bool parse_terms(const Reading *reading, Error *error) {
    const Excerpt whole = text_excerpt(reading->text);
    double *values = reading->field, number;
    char *items[2];
    if (strchr(reading->text, ',') && number_scan(reading->text, &number) != NUMBER_INVALID)
        return FAIL(error, STATUS_USAGE, "'%s' may be one number or two; write a point, or a space after the comma",
                    whole.text);
    const int count = list_split(reading->text, strchr(reading->text, ' ') != NULL, items, 2);
    values[1] = 0;
    for (int i = 0; i < count; i++)
        if (!parse_real(&(Reading){.option = reading->option, .text = items[i], .field = values + i}, error))
            return false;
    return count > 0 || FAIL(error, STATUS_USAGE, "'%s' is not one or two numbers", whole.text);
}

static void print_terms(const Option *option, const void *field, FILE *stream) {
    (void)option;
    const double *values = field;
    fputs(number_format(values[0]).text, stream);
    if (values[1] != 0) fprintf(stream, ", %s", number_format(values[1]).text);
}

static bool parse_interval(const Reading *reading, Error *error) {
    if (!text_same_word(reading->text, reading->option->keywords[0])) return parse_reals(reading, error);
    ((double *)reading->field)[1] = INFINITY;
    return true;
}

static void print_interval(const Option *option, const void *field, FILE *stream) {
    if (isinf(((const double *)field)[1]))
        fputs(option->keywords[0], stream);
    else
        print_reals(option, field, stream);
}

/* As in Slurm, G, GB and GiB all mean 2^30 bytes. */
static bool parse_bytes(const Reading *reading, Error *error) {
    const Excerpt whole = text_excerpt(reading->text);
    char *suffix = reading->text + strlen(reading->text);
    while (suffix > reading->text && isalpha((unsigned char)suffix[-1])) suffix--;
    const char *unit = *suffix ? strchr(BYTE_UNITS, toupper((unsigned char)*suffix)) : NULL;
    const char *tail = unit ? suffix + 1 : suffix;
    const bool bare = !*suffix, known = !*tail || !strcasecmp(tail, "B") || (unit && !strcasecmp(tail, "iB"));
    *suffix = '\0';
    double size = 0;
    if (!known || !*reading->text) return FAIL(error, STATUS_USAGE, "'%s' is not a size", whole.text);
    if (!number_parse(text_trim(reading->text), &size, error)) return false;
    size = ldexp(size, unit ? 10 * (int)(unit - BYTE_UNITS + 1) : 0);
    if (size < 1 || size > 0x1p50)
        return FAIL(error, STATUS_USAGE, "%s is too %s", whole.text, size < 1 ? "small" : "large");
    if (bare && size < MEBIBYTE) return FAIL(error, STATUS_USAGE, "%s has no unit", whole.text);
    *(int64_t *)reading->field = (int64_t)size;
    return true;
}

static void print_bytes(const Option *option, const void *field, FILE *stream) {
    (void)option;
    int64_t size = *(const int64_t *)field;
    int power = 0;
    for (; size % 1024 == 0 && BYTE_UNITS[power]; power++) size /= 1024;
    fprintf(stream, "%lld%c", (long long)size, power ? BYTE_UNITS[power - 1] : 'B');
}

static bool parse_range(const Reading *reading, Error *error) {
    Range *range = reading->field;
    const int flags = reading->option->flags;
    *range = (Range){0, RANGE_OPEN, 1, flags & TAKES_MIDDLE && text_same_word(reading->text, "middle")};
    if (range->middle || text_same_word(reading->text, "all")) return true;
    if (!range_parse(reading->text, range, error)) return false;
    return range->step == 1 || !(flags & NO_STEP) ||
           FAIL(error, STATUS_USAGE, "a step would leave gaps between pixels (input.binning makes them coarser)");
}

static void print_range(const Option *option, const void *field, FILE *stream) {
    (void)option;
    const Range *range = field;
    if (range->middle || (range->start == 0 && range->stop == RANGE_OPEN && range->step == 1)) {
        fputs(range->middle ? "middle" : "all", stream);
    } else {
        range_print(range, stream);
    }
}

static bool parse_ranges(const Reading *reading, Error *error) {
    return range_list_parse(reading->text, reading->option->flags & TAKES_AUTO_ITEM, reading->field, error);
}

static void print_ranges(const Option *option, const void *field, FILE *stream) {
    (void)option;
    const RangeList *list = field;
    if (list->automatic) fputs("auto", stream);
    for (int i = 0; i < list->count; i++) {
        if (i || list->automatic) fputs(", ", stream);
        range_print(&list->ranges[i], stream);
    }
}

static bool parse_devices(const Reading *reading, Error *error) {
    DeviceList *list = reading->field;
    char *items[MAX_WORKERS];
    const int count = list_split(reading->text, false, items, MAX_WORKERS);
    if (count < 1) return FAIL(error, STATUS_USAGE, "the list has an empty item, or more than %d", MAX_WORKERS);
    list->count = count;
    for (int i = 0; i < count; i++)
        if (!parse_integer(&(Reading){.option = reading->option, .text = items[i], .field = list->numbers + i}, error))
            return false;
    return true;
}

static void print_devices(const Option *option, const void *field, FILE *stream) {
    (void)option;
    const DeviceList *list = field;
    for (int i = 0; i < list->count; i++) fprintf(stream, "%s%d", i ? ", " : "", list->numbers[i]);
}

static bool parse_dataset(const Reading *reading, Error *error) {
    return path_format(reading->field, error, "%s", reading->text);
}

static bool parse_path(const Reading *reading, Error *error) {
    char filled[MAX_PATH_BYTES];
    const bool named = reading->option->flags & TAKES_NAMES;
    if (named && !paths_fill_names(reading->text, reading->settings->input.path, filled, error)) return false;
    return paths_resolve(named ? filled : reading->text, reading->folder, reading->field, error);
}

static void print_text(const Option *option, const void *field, FILE *stream) {
    for (const char *at = field; *at; at++) {
        if (option->flags & TAKES_NAMES && (*at == '{' || *at == '}')) fputc(*at, stream);
        fputc(*at, stream);
    }
}

static bool parse_location(const Reading *reading, Error *error) {
    Location *location = reading->field;
    char *text = reading->text, *colon = strstr(text, ":/");
    location->none = text_same_word(text, "none");
    if (location->none) return reading->option->flags & TAKES_NONE || FAIL(error, STATUS_USAGE, "it cannot be none");
    /* A folder's name may end in a colon too. */
    while (colon && paths_exist(text, (size_t)(colon + 2 - text), reading->folder)) colon = strstr(colon + 1, ":/");
    if (colon == text) return FAIL(error, STATUS_USAGE, "no file stands before the colon");
    if (!colon && text[0] == '/') return path_format(location->path, error, "%s", text);
    if (colon && !path_format(location->dataset, error, "%s", colon + 1)) return false;
    if (colon) *colon = '\0';
    return paths_resolve(text, reading->folder, location->path, error);
}

static void print_location(const Option *option, const void *field, FILE *stream) {
    (void)option;
    const Location *location = field;
    fprintf(stream, "%s%s%s", location->none ? "none" : location->path, *location->dataset ? ":" : "",
            location->dataset);
}

static const struct {
    bool (*parse)(const Reading *reading, Error *error);
    void (*print)(const Option *option, const void *field, FILE *stream);
    size_t size;
    const char *form;
} TYPES[KEY_TYPES] = {
    [KEY_KEYWORD] = {parse_keyword, print_keyword, sizeof(int), ""},
    [KEY_SWITCH] = {parse_switch, print_switch, sizeof(bool), "yes or no"},
    [KEY_INTEGER] = {parse_integer, print_integer, sizeof(int), "a whole number"},
    [KEY_REAL] = {parse_real, print_reals, sizeof(double), "a number"},
    [KEY_INTERVAL] = {parse_interval, print_interval, 2 * sizeof(double), "two numbers: low, high"},
    [KEY_TERMS] = {parse_terms, print_terms, 2 * sizeof(double), "one or two numbers"},
    [KEY_XYZ] = {parse_reals, print_reals, 3 * sizeof(double), "three numbers x, y, z"},
    [KEY_BYTES] = {parse_bytes, print_bytes, sizeof(int64_t), "a size such as 512M or 8G"},
    [KEY_RANGE] = {parse_range, print_range, sizeof(Range), "all, one number, or start:stop"},
    [KEY_RANGES] = {parse_ranges, print_ranges, sizeof(RangeList), "numbers and ranges such as 0, 10:13"},
    [KEY_DEVICES] = {parse_devices, print_devices, sizeof(DeviceList), "a list of numbers"},
    [KEY_DATASET] = {parse_dataset, print_text, MAX_PATH_BYTES, "an HDF5 path"},
    [KEY_PATH] = {parse_path, print_text, MAX_PATH_BYTES, "a path"},
    [KEY_LOCATION] = {parse_location, print_location, sizeof(Location),
                      "a path, /hdf5/path in the scan, or other.h5:/hdf5/path"},
};

static void unset(const Option *option, void *field) {
    memset(field, 0, TYPES[option->type].size);
    for (int i = 0; i < real_count(option); i++) ((double *)field)[i] = NAN;
}

bool value_parse(const Option *option, const char *text, const char *folder, Settings *settings, Error *error) {
    char *copy = text_printf(error, "%s", text);
    if (!copy) return false;
    const Reading reading = {option, option_is_text(option) ? copy : text_trim(copy), folder, settings,
                             option_field(option, settings)};
    unset(option, reading.field);
    const bool empty = !*text || (option->unset && text_same_word(reading.text, option->unset));
    const bool parsed = empty || TYPES[option->type].parse(&reading, error);
    free(copy);
    if (parsed || option->type == KEY_PATH) return parsed;
    const Error cause = *error;
    return FAIL(error, cause.status, "%s; it takes %s", cause.message, value_describe(option).text);
}

/* Integers that can be unset start at 1, and lists start with their count. */
static bool is_unset(const Option *option, const void *field) {
    if (real_count(option)) return isnan(((const double *)field)[real_count(option) - 1]);
    if (!option->unset || (option->type == KEY_RANGES && ((const RangeList *)field)->automatic)) return false;
    return option->type == KEY_BYTES ? *(const int64_t *)field == 0 : *(const int *)field == 0;
}

void value_print(const Option *option, const Settings *settings, FILE *stream) {
    const void *field = option_field(option, settings);
    if (!is_unset(option, field)) {
        TYPES[option->type].print(option, field, stream);
    } else if (option->unset) {
        fputs(option->unset, stream);
    }
}

static void append(Description *description, const char *first, const char *second) {
    const size_t used = strlen(description->text);
    snprintf(description->text + used, sizeof description->text - used, "%s%s", first, second);
}

Description value_describe(const Option *option) {
    Description description = {""};
    const int flags = option->flags;
    const bool only_words = option->type == KEY_KEYWORD;
    for (const char *const *word = option->keywords; word && *word; word++)
        append(&description, *word, !only_words ? ", " : !word[1] ? "" : word[2] ? ", " : " or ");
    if (option->unset) append(&description, option->unset, ", or ");
    if (flags & (TAKES_NONE | TAKES_MIDDLE)) append(&description, flags & TAKES_NONE ? "none" : "middle", ", ");
    if (flags & TAKES_ONE_FOR_ALL) append(&description, "one number, or ", "");
    append(&description, flags & ONLY_ODD ? "an odd number" : TYPES[option->type].form,
           option->type == KEY_RANGE && !(flags & NO_STEP) ? "[:step]" : "");
    if (flags & TAKES_AUTO_ITEM) append(&description, ", with auto among them or alone", "");
    if (option->most > option->least && option->least > -1e9) {
        append(&description, flags & ABOVE_LEAST ? " above " : " from ", number_format(option->least).text);
        append(&description, flags & ABOVE_LEAST ? " and up to " : " to ", number_format(option->most).text);
    }
    return description;
}
