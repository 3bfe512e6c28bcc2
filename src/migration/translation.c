#include "migration/translation.h"

#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "scan/open.h"

static const char *print_list(Translation *translation, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static const char *print_list(Translation *translation, const char *format, va_list arguments) {
    if (has_failed(translation)) return "";
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        error_set(&translation->error, STATUS_FAILED, "not enough memory for the keys of %s", translation->file.path);
    return !has_failed(translation) && heap_keep(&translation->file.heap, text, &translation->error) ? text : "";
}

/* Declares `text`. */
#define PRINT_ARGUMENTS(translation, format)                                                                           \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    const char *text = print_list(translation, format, arguments);                                                     \
    va_end(arguments)

const char *translation_printf(Translation *translation, const char *format, ...) {
    PRINT_ARGUMENTS(translation, format);
    return text;
}

/* "old.par:12: FBFILTER = 2" */
static const char *describe(Translation *translation, const char *name) {
    const ForeignKey *key = foreign_file_find(&translation->file, name);
    const char *line = key && key->line ? translation_printf(translation, ":%d", key->line) : "";
    const char *value =
        key && key->value ? translation_printf(translation, " = %s", text_excerpt(key->value).text) : "";
    return translation_printf(translation, "%s%s: %s%s%s", translation->file.path, line, text_excerpt(name).text, value,
                              key && !key->line ? " (the default)" : "");
}

void remark(Translation *translation, const char *name, const char *format, ...) {
    PRINT_ARGUMENTS(translation, format);
    if (translation->remark_count < COUNT_OF(translation->remarks))
        translation->remarks[translation->remark_count++] =
            translation_printf(translation, "%s %s", describe(translation, name), text);
}

void refuse(Translation *translation, const char *name, const char *format, ...) {
    PRINT_ARGUMENTS(translation, format);
    const char *place = describe(translation, name);
    if (!has_failed(translation)) error_set(&translation->error, STATUS_USAGE, "%s: %s", place, text);
}

bool carry(Translation *translation, const char *name, const char *key, const char *format, ...) {
    PRINT_ARGUMENTS(translation, format);
    const Option *option = has_failed(translation) ? NULL : option_find("", key, &translation->error);
    if (!option) return false;
    Override *carried = &translation->carried[option - OPTIONS];
    const char *assignment = translation_printf(translation, "%s=%s", key, text);
    if (!carried->assignment) *carried = (Override){assignment, describe(translation, name), NULL};
    if (strcmp(carried->assignment, assignment) == 0) return true;
    remark(translation, name, NOT_CARRIED "another key has set %s, and recon takes only one", carried->assignment);
    return false;
}

void carry_number(Translation *translation, const char *name, const char *key, double value) {
    carry(translation, name, key, "%s", number_format(value).text);
}

bool value_matches(const char *value, const char *pattern) {
    char alternatives[1024];
    snprintf(alternatives, sizeof alternatives, "@(%s)", pattern);
    double number = 0;
    const NumberForm form = number_scan(value, &number);
    const NumberText shortest = number_format(number);
    return fnmatch(alternatives, form == NUMBER_WHOLE || form == NUMBER_POINT ? shortest.text : value,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

const char *take_text(Translation *translation, const char *name, const char *otherwise) {
    ForeignKey *key = foreign_file_find(&translation->file, name);
    if (!key) return otherwise;
    key->settled = true;
    if (!key->value)
        refuse(translation, name, "its value is not a plain one, and recon runs no code; write the result");
    return key->value && *key->value ? key->value : otherwise;
}

const char *take_needed(Translation *translation, const char *name) {
    const char *text = take_text(translation, name, "");
    if (!*text) refuse(translation, name, "it is needed, but has no value; give it one");
    return text;
}

double take_number(Translation *translation, const char *name, double otherwise) {
    const char *text = take_text(translation, name, NULL);
    double number = otherwise;
    Error cause;
    if (!text || number_parse(text, &number, &cause)) return number;
    refuse(translation, name, "%s", cause.message);
    return otherwise;
}

int take_integer(Translation *translation, const char *name, int otherwise, int least, int most) {
    const double number = take_number(translation, name, NAN);
    if (number >= least && number <= most && number == floor(number)) return (int)number;
    if (!isnan(number)) refuse(translation, name, "it must be a whole number from %d to %d", least, most);
    return otherwise;
}

bool take_switch(Translation *translation, const char *name, bool otherwise) {
    const char *text = take_text(translation, name, otherwise ? "1" : "0");
    if (!value_matches(text, ON "|" OFF)) refuse(translation, name, "it must be 1 or 0");
    return value_matches(text, ON);
}

void carry_pixel_values(Translation *translation, const char *logarithm, bool flats) {
    const bool taken = take_switch(translation, logarithm, true);
    if (flats && !taken) refuse(translation, logarithm, "recon always takes the logarithm after dividing by flats");
    if (!flats) carry(translation, logarithm, "input.values", taken ? "transmission" : "line_integrals");
}

bool translation_resolve(Translation *translation) {
    if (has_failed(translation)) return false;
    Override *overrides = heap_allocate(&translation->file.heap, OPTION_COUNT + translation->given_count,
                                        sizeof *overrides, &translation->error);
    if (!overrides) return false;
    int count = 0;
    for (int key = 0; key < OPTION_COUNT; key++)
        if (translation->carried[key].assignment) overrides[count++] = translation->carried[key];
    for (int i = 0; i < translation->given_count; i++)
        overrides[count++] = (Override){translation->given[i], "--set", NULL};
    Error error;
    if (!params_resolve(NULL, overrides, count, &translation->settings, &error)) translation->error = error;
    return !has_failed(translation);
}

void translation_open_scan(Translation *translation) {
    Error error;
    if (!translation_resolve(translation)) return;
    translation->scan = scan_open(&translation->settings.input, translation->pool, &error);
    if (!translation->scan) translation->obstacle = error;
}
