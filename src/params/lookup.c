/* From a typed name to its row of the option table, or to the name that was probably meant. */
#include <string.h>

#include "base/text.h"
#include "params/options.h"
#include "params/suggest.h"

enum { MAX_NAME = 256 };

const char *option_short_name(const Option *option) {
    return strchr(option->name, '.') + 1;
}

int option_section_length(const Option *option) {
    return (int)strcspn(option->name, ".");
}

bool option_in_section(const Option *option, const char *section) {
    const size_t length = (size_t)option_section_length(option);
    return strcspn(section, ".") == length && strncasecmp(option->name, section, length) == 0;
}

bool option_starts_section(const Option *option) {
    return option == OPTIONS || !option_in_section(option - 1, option->name);
}

static Suggestion nearest_key(const char *section, const char *name) {
    Suggestion here = {0}, anywhere = {0};
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        suggestion_offer(option_in_section(option, section) ? &here : &anywhere, name, option_short_name(option),
                         option->name);
    return here.best && here.distance <= anywhere.distance ? here : anywhere;
}

/* For a name such as `method`, which several sections have, the section as typed decides. */
static Suggestion nearest_full_name(const char *typed) {
    Suggestion whole = {0};
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (strlen(typed) + 2 >= strlen(option->name)) suggestion_offer(&whole, typed, option->name, option->name);
    const char *dot = strchr(typed, '.');
    return whole.best && whole.distance < 2 ? whole : nearest_key(typed, dot ? dot + 1 : typed);
}

const Option *option_find(const char *section, const char *name, Error *error) {
    char full[MAX_NAME];
    const bool bare = *section && !strchr(name, '.');
    snprintf(full, sizeof full, "%s%s%s", bare ? section : "", bare ? "." : "", name);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (text_same_word(full, option->name)) return option;
    const char *fault = strchr(full, '.') ? "unknown key" : "no section is given for the key";
    const Suggestion nearest = nearest_full_name(full);
    if (nearest.distance == SUGGESTION_UNLIKE)
        error_set(error, STATUS_USAGE, "%s '%s'; 'recon --help' lists the keys", fault, text_excerpt(full).text);
    else
        error_set(error, STATUS_USAGE, "%s '%s'; did you mean %s?", fault, text_excerpt(full).text, nearest.best);
    return NULL;
}

bool option_check_section(const char *section, Error *error) {
    Suggestion nearest = {.best = "", .distance = INT_MAX};
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        char name[MAX_NAME];
        snprintf(name, sizeof name, "%.*s", option_section_length(option), option->name);
        if (text_same_word(section, name)) return true;
        suggestion_offer(&nearest, section, name, option->name);
    }
    if (nearest.distance == SUGGESTION_UNLIKE)
        return FAIL(error, STATUS_USAGE, "unknown section [%s]; 'recon --help' lists the sections",
                    text_excerpt(section).text);
    return FAIL(error, STATUS_USAGE, "unknown section [%s]; did you mean [%.*s]?", text_excerpt(section).text,
                (int)strcspn(nearest.best, "."), nearest.best);
}

const Option *option_of_assignment(const char *assignment, const char **value, Error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment) {
        error_set(error, STATUS_USAGE, "'%s' is not SECTION.KEY=VALUE; write, for example, geometry.center=295.5",
                  text_excerpt(assignment).text);
        return NULL;
    }
    char name[MAX_NAME];
    snprintf(name, sizeof name, "%.*s", (int)(equals - assignment), assignment);
    *value = equals[-1] == ' ' ? text_skip_blanks(equals + 1) : equals + 1;
    return option_find("", text_trim(name), error);
}
