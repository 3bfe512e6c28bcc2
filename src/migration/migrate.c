#include "migration/migrate.h"

#include <stdlib.h>

#include "base/log.h"
#include "input/input.h"
#include "migration/programs.h"
#include "params/comment.h"
#include "params/quoting.h"

static void remark_on_the_rest(Translation *translation) {
    for (const ForeignKey *key = translation->file.keys; key < translation->file.keys + translation->file.count; key++)
        if (!key->settled && key->line)
            remark(translation, key->name, NOT_CARRIED "%s",
                   key->value ? "recon does not know this key" : "it is code, which recon does not run");
}

/* Whether the ranges, the side files and the references fit the scan. */
static void try_input(Translation *translation) {
    Error error;
    Input *input = input_create(&translation->settings, translation->scan, translation->pool, &error);
    if (!input) translation->obstacle = error;
    input_destroy(input);
}

static bool is_set(const Translation *translation, const Option *option) {
    Error ignored;
    const char *value = NULL;
    for (int i = 0; i < translation->given_count; i++)
        if (option_of_assignment(translation->given[i], &value, &ignored) == option) return true;
    return translation->carried[option - OPTIONS].assignment != NULL;
}

static bool print_keys(const Translation *translation, FILE *stream, Error *error) {
    const Option *section = NULL;
    bool ok = true;
    for (int key = 0; ok && key < OPTION_COUNT; key++) {
        const Option *option = &OPTIONS[key];
        if (option_starts_section(option)) section = option;
        if (!is_set(translation, option)) continue;
        if (section) fprintf(stream, "\n[%.*s]\n", option_section_length(section), section->name);
        section = NULL;
        char *value = params_key_value(&translation->settings, key, error);
        char *quoted = value ? params_quote(value, error) : NULL;
        ok = quoted != NULL;
        if (ok && *value) fprintf(stream, "%s = %s\n", option_short_name(option), quoted);
        free(value);
        free(quoted);
    }
    return ok;
}

static void print_comments(const Translation *translation, ForeignTool tool, FILE *stream) {
    print_comment(stream, "recon parameters for ", translation->file.path);
    fprintf(stream, "# They do what that file does in %s%s\n", foreign_tool_name(tool),
            translation->remark_count ? ", except for this:" : ".");
    for (int i = 0; i < translation->remark_count; i++) {
        print_comment(stream, "- ", translation->remarks[i]);
        log_warning("%s", translation->remarks[i]);
    }
    if (translation->idle) {
        print_comment(stream, "Left out, as they have no effect on the volume: ", translation->idle);
        log_info("Left out, as they have no effect on the volume: %s", translation->idle);
    }
    if (translation->obstacle.status == STATUS_OK) return;
    const char *advice = translation->scan ? "" : " Mend that and translate again, since the scan decides some keys.";
    print_comment(stream, "They will NOT RUN as they are: ", translation->obstacle.message);
    if (*advice) fprintf(stream, "#%s\n", advice);
    log_warning("these parameters will not run as they are: %s.%s", translation->obstacle.message, advice);
}

static bool translate(Translation *translation, ForeignTool tool) {
    if (!(tool == TOOL_PYHST ? par_file_read : conf_file_read)(&translation->file, &translation->error)) return false;
    (tool == TOOL_PYHST ? translate_pyhst : translate_nabu)(translation);
    remark_on_the_rest(translation);
    if (!translation_resolve(translation)) return false;
    if (translation->scan) try_input(translation);
    return true;
}

bool migrate(ForeignTool tool, const Arguments *arguments, Pool *pool, FILE *stream, Error *error) {
    Translation *translation = allocate(1, sizeof *translation, error);
    if (!translation) return false;
    translation->file.path = arguments->values[FLAG_INSPECT];
    translation->given = arguments->assignments;
    translation->given_count = arguments->assignment_count;
    translation->pool = pool;
    bool ok = translate(translation, tool);
    if (ok) {
        print_comments(translation, tool, stream);
        ok = print_keys(translation, stream, error);
    } else {
        *error = translation->error;
    }
    scan_close(translation->scan);
    heap_free(&translation->file.heap);
    free(translation);
    return ok;
}
