/* list-keys NAME: prints every key of the option table, in the form that the generated file NAME needs. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "params/params.h"

/* Without these escapes, roff prints typographic characters that cannot be pasted into a file. */
static void print_roff(const char *text) {
    static const char *const escapes[UCHAR_MAX + 1] = {['-'] = "\\-", ['^'] = "\\(ha", ['~'] = "\\(ti", ['\\'] = "\\e"};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fputs(escapes[*at] ? escapes[*at] : (char[]){(char)*at, '\0'}, stdout);
}

static bool print_manual_entry(const Option *option, Error *error) {
    TextBuilder builder;
    if (!text_begin(&builder, error)) return false;
    if (option_starts_section(option))
        fprintf(builder.stream, ".SS [%.*s]\n", option_section_length(option), option->name);
    fprintf(builder.stream, ".TP\n.BR %s \"%s%s\"\n", option->name, *option->initial ? " = " : "", option->initial);
    params_print_meaning(option, "", builder.stream);
    char *entry = text_finish(&builder, error);
    if (!entry) return false;
    print_roff(entry);
    free(entry);
    return true;
}

/* An example is commented out, except that of the first key, which is required. */
static bool print_commented_key(const Option *option, Error *error) {
    if (!*option->initial && !option->example)
        return FAIL(error, STATUS_FAILED, "%s has no default; give it an example", option->name);
    putchar('\n');
    if (option_starts_section(option)) printf("[%.*s]\n", option_section_length(option), option->name);
    params_print_meaning(option, "# ", stdout);
    printf("%s%s = %s\n", option->example && option != OPTIONS ? "# " : "", option_short_name(option),
           option->example ? option->example : option->initial);
    return true;
}

static bool print_completions(const Option *option, Error *error) {
    (void)error;
    fputs(option->name, stdout);
    for (const char *const *word = option->keywords; word && *word; word++) printf(" %s", *word);
    if (option->unset) printf(" %s", option->unset);
    if (option->flags & TAKES_AUTO_ITEM) fputs(" auto", stdout);
    if (option->flags & TAKES_MIDDLE) fputs(" middle", stdout);
    if (option->type == KEY_RANGE) fputs(" all", stdout);
    if (option->type == KEY_SWITCH) fputs(" yes no", stdout);
    if (option->type == KEY_PATH || option->type == KEY_LOCATION) fputs(" PATH", stdout);
    putchar('\n');
    return true;
}

static const struct {
    const char *name;
    bool (*print)(const Option *option, Error *error);
} FILES[] = {
    {.name = "recon.ini.5", .print = print_manual_entry},
    {.name = "recon.ini", .print = print_commented_key},
    {.name = "recon.bash", .print = print_completions},
};

static bool list_keys(const char *name, Error *error) {
    int file = 0;
    while (file < COUNT_OF(FILES) && strcmp(name, FILES[file].name) != 0) file++;
    if (file == COUNT_OF(FILES)) return FAIL(error, STATUS_USAGE, "'%s' is not a generated file", name);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (!FILES[file].print(option, error)) return false;
    return true;
}

int main(int argc, char **argv) {
    Error error;
    if (list_keys(argc == 2 ? argv[1] : "", &error)) return EXIT_SUCCESS;
    fprintf(stderr, "list-keys: %s\n", error.message);
    return EXIT_FAILURE;
}
