/* From the option table and Settings to text: single values, recon.ini and the help. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "params/params.h"
#include "params/quoting.h"
#include "params/scope.h"
#include "params/values.h"

enum { HELP_WIDTH = 100 };

int params_key_count(void) {
    return OPTION_COUNT;
}

const char *params_key_name(int key) {
    return OPTIONS[key].name;
}

char *params_key_value(const Settings *settings, int key, Error *error) {
    TextBuilder builder;
    if (!text_begin(&builder, error)) return NULL;
    value_print(&OPTIONS[key], settings, builder.stream);
    return text_finish(&builder, error);
}

static bool is_idle(const Option *option, const Settings *settings) {
    return option_skipped_by(option, settings) || (option->condition && !option->condition->holds(settings));
}

bool params_key_shapes_result(const Settings *settings, int key) {
    return !(OPTIONS[key].flags & NOT_IN_RESULT) && !is_idle(&OPTIONS[key], settings);
}

/* Without memory to compare them, the values differ. */
static bool same_value(const Settings *a, const Settings *b, int key) {
    Error ignored;
    char *first = params_key_value(a, key, &ignored), *second = params_key_value(b, key, &ignored);
    const bool same = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return same;
}

bool params_same_section(const Settings *a, const Settings *b, const char *section) {
    for (int key = 0; key < OPTION_COUNT; key++)
        if (option_in_section(&OPTIONS[key], section) && !same_value(a, b, key)) return false;
    return true;
}

void params_warn_of_idle_keys(const Settings *settings) {
    Settings defaults;
    params_defaults(&defaults);
    for (int key = 0; key < OPTION_COUNT; key++) {
        const Option *option = &OPTIONS[key];
        if (!is_idle(option, settings) || option->flags & FACT_OF_SCAN) continue;
        const char *skipped_by = option_skipped_by(option, settings);
        if (!same_value(settings, &defaults, key))
            log_warning("%s has no effect %s %s", option->name, skipped_by ? "with" : "without",
                        skipped_by ? skipped_by : option->condition->text);
    }
}

static void print_heading_if_first(const Option *option, FILE *stream) {
    if (option_starts_section(option)) fprintf(stream, "\n[%.*s]\n", option_section_length(option), option->name);
}

static bool print_key(const Settings *settings, int key, FILE *stream, Error *error) {
    char *value = params_key_value(settings, key, error);
    char *quoted = value ? params_quote(value, error) : NULL;
    const bool printed = quoted != NULL;
    if (quoted && *quoted) fprintf(stream, "%s = %s\n", option_short_name(&OPTIONS[key]), quoted);
    free(value);
    free(quoted);
    return printed;
}

char *params_format(const Settings *settings, Error *error) {
    TextBuilder builder;
    if (!text_begin(&builder, error)) return NULL;
    fputs("# Every parameter that shapes this result, as resolved. Run again, it gives the same volume.\n",
          builder.stream);
    for (int key = 0; key < OPTION_COUNT && !option_in_section(&OPTIONS[key], "run"); key++) {
        print_heading_if_first(&OPTIONS[key], builder.stream);
        if (OPTIONS[key].flags & TAKES_NAMES) fputs("path = .\n", builder.stream);
        if (params_key_shapes_result(settings, key) && !print_key(settings, key, builder.stream, error)) {
            text_discard(&builder);
            return NULL;
        }
    }
    return text_finish(&builder, error);
}

void params_print_meaning(const Option *option, const char *indent, FILE *stream) {
    const int width = HELP_WIDTH - (int)strlen(indent);
    for (const char *text = option->meaning; *text;) {
        int length = (int)strlen(text);
        if (length > width)
            for (length = width; length > 1 && text[length] != ' ';) length--;
        fprintf(stream, "%s%.*s\n", indent, length, text);
        text += length + (text[length] == ' ');
    }
    fprintf(stream, "%sTakes %s.\n", indent, value_describe(option).text);
    if (option->condition) fprintf(stream, "%sUsed with %s.\n", indent, option->condition->text);
}

void params_print_help(FILE *stream) {
    fputs("Keys of the parameter file, with their defaults. Ranges count from 0 and exclude the stop.\n", stream);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        print_heading_if_first(option, stream);
        fprintf(stream, "  %s%s%s\n", option->name, *option->initial ? " = " : "", option->initial);
        params_print_meaning(option, "      ", stream);
    }
}
