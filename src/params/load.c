/* Applies the file and the overrides to the defaults, remembering where each value came from. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "params/params.h"
#include "params/quoting.h"
#include "params/values.h"

/* Who gave a key its value. */
typedef struct {
    const char *origin; /* NULL while the key has its default */
    int line;           /* 0 outside a parameter file */
    const char *folder;
    char *text; /* owned */
} Source;

static bool fail_at(const Source *source, Error *error) {
    if (source->origin && source->line) error_prefix(error, "%s:%d", source->origin, source->line);
    if (source->origin && !source->line) error_prefix(error, "%s", source->origin);
    return false;
}

static bool fail_in_value(const Option *option, const Source *source, Error *error) {
    error_prefix(error, "%s", option->name);
    return fail_at(source, error);
}

void params_defaults(Settings *settings) {
    memset(settings, 0, sizeof *settings);
    Error error;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (!(option->flags & TAKES_NAMES) && !value_parse(option, option->initial, NULL, settings, &error))
            log_error(&error);
}

/* Takes `source.text`. The value is parsed at once, so that a bad one is reported even if it is overridden later. */
static bool assign(const Option *option, Source source, Source *sources, Settings *settings, Error *error) {
    Source *kept = &sources[option - OPTIONS];
    free(kept->text);
    *kept = source;
    if (!source.text) return fail_in_value(option, kept, error);
    if (!*source.text) kept->folder = NULL;
    return value_parse(option, *source.text ? source.text : option->initial, kept->folder, settings, error) ||
           fail_in_value(option, kept, error);
}

static bool apply_entry(const IniFile *file, const char *section, const IniEntry *entry, Source *sources,
                        Settings *settings, Error *error) {
    Source source = {file->path, entry->line, file->folder, NULL};
    if (!entry->typed) return option_check_section(section, error) || fail_at(&source, error);
    const Option *option = option_find(section, entry->name, error);
    if (!option) return fail_at(&source, error);
    const int earlier = sources[option - OPTIONS].line;
    if (earlier) {
        error_set(error, STATUS_USAGE, "%s is repeated: line %d sets it too; keep one of them", option->name, earlier);
        return fail_at(&source, error);
    }
    source.text = quoting_unwrap(entry->typed, option_is_text(option) ? file->folder : NULL, NULL, error);
    if (source.text && !*source.text && *option->initial) {
        /* Most often a script's variable that was never set, which must not pass for the default. */
        free(source.text);
        error_set(error, STATUS_USAGE, "no value is given; write one, or remove the line to get %s", option->initial);
        return fail_in_value(option, &source, error);
    }
    return assign(option, source, sources, settings, error);
}

static bool apply_override(const Override *override, Source *sources, Settings *settings, Error *error) {
    Source source = {override->origin, 0, override->folder, NULL};
    const char *value = NULL;
    const Option *option = option_of_assignment(override->assignment, &value, error);
    if (!option) return fail_at(&source, error);
    source.text = text_printf(error, "%s", value);
    return assign(option, source, sources, settings, error);
}

static bool finish(const IniFile *file, const Source *sources, Settings *settings, Error *error) {
    if (settings->input.angle_start_deg == 0) settings->input.angle_start_deg = NAN; /* one run, one text */
    const void *culprit = NULL;
    const bool consistent = checks_between_keys(settings, &culprit, error);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        const Source *source = &sources[option - OPTIONS];
        if (!consistent && option_field(option, settings) == culprit)
            return fail_at(source->origin || !file ? source : &(Source){.origin = file->path}, error);
        /* Only now is the input known that gives {name} and {parent}. */
        const char *text = source->text && *source->text ? source->text : option->initial;
        if (consistent && option->flags & TAKES_NAMES && !value_parse(option, text, source->folder, settings, error))
            return fail_in_value(option, source, error);
    }
    return consistent;
}

bool params_resolve(const IniFile *file, const Override *overrides, int override_count, Settings *settings,
                    Error *error) {
    Source sources[MAX_OPTIONS] = {{0}};
    params_defaults(settings);
    bool valid = true;
    const char *section = "";
    for (int i = 0; valid && file && i < file->count; i++) {
        if (!file->entries[i].typed) section = file->entries[i].name;
        valid = apply_entry(file, section, &file->entries[i], sources, settings, error);
    }
    for (int i = 0; valid && i < override_count; i++) valid = apply_override(&overrides[i], sources, settings, error);
    valid = valid && finish(file, sources, settings, error);
    for (int i = 0; i < OPTION_COUNT; i++) free(sources[i].text);
    return valid;
}

bool params_load(const char *file, const Override *overrides, int override_count, Settings *settings, Error *error) {
    Heap heap = {0};
    const IniFile *contents = file ? ini_read(file, &heap, error) : NULL;
    const bool loaded = (contents || !file) && params_resolve(contents, overrides, override_count, settings, error);
    heap_free(&heap);
    return loaded;
}
