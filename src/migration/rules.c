#include "migration/rules.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

void rules_add_defaults(Translation *translation, const Default *defaults) {
    for (; defaults->name && !has_failed(translation); defaults++)
        if (!foreign_file_find(&translation->file, defaults->name) &&
            !foreign_file_set(&translation->file, defaults->name, defaults->value, 0, &translation->error))
            return;
}

static bool is_open(const ForeignKey *key, const char *names) {
    char alternatives[2048];
    snprintf(alternatives, sizeof alternatives, "@(%s)", names);
    return !key->settled && fnmatch(alternatives, key->name, FNM_EXTMATCH) == 0;
}

static void settle_as_idle(Translation *translation, ForeignKey *key) {
    key->settled = true;
    if (!key->line || (key->value && !*key->value)) return;
    const char *earlier = translation->idle;
    translation->idle = translation_printf(translation, "%s%s%s", earlier ? earlier : "", earlier ? ", " : "",
                                           text_excerpt(key->name).text);
}

/* False if an earlier key stands in the way. */
static bool carry_all(Translation *translation, const char *name, const char *sets) {
    char words[512], *rest = NULL;
    snprintf(words, sizeof words, "%s", sets);
    for (char *key = strtok_r(words, " =", &rest); key; key = strtok_r(NULL, " =", &rest)) {
        const char *value = strtok_r(NULL, " ", &rest), *source = *value == '$' && value[1] ? value + 1 : name;
        if (!carry(translation, source, key, "%s", *value == '$' ? take_needed(translation, source) : value))
            return false;
    }
    return true;
}

static void apply_rule(Translation *translation, const Rule *rule, ForeignKey *key) {
    ForeignFile *file = &translation->file;
    if (rule->no_effect) settle_as_idle(translation, key);
    key->settled = true;
    if (rule->refusal) refuse(translation, key->name, "%s", rule->refusal);
    if ((!rule->sets || carry_all(translation, key->name, rule->sets)) && rule->remark)
        remark(translation, key->name, "%s%s", rule->sets ? NOT_EXACT : NOT_CARRIED, rule->remark);
    for (ForeignKey *other = file->keys; rule->idles && other < file->keys + file->count; other++)
        if (is_open(other, rule->idles)) settle_as_idle(translation, other);
}

void rules_apply(Translation *translation, const Rule *rules) {
    ForeignKey *const first = translation->file.keys, *const end = first + translation->file.count;
    for (const Rule *rule = rules; rule->keys; rule++)
        for (ForeignKey *key = first; key < end; key++) {
            if (!is_open(key, rule->keys)) continue;
            if (!rule->values || value_matches(take_text(translation, key->name, ""), rule->values))
                apply_rule(translation, rule, key);
            else
                key->settled = false;
        }
    for (const Rule *rule = rules; rule->keys; rule++)
        for (const ForeignKey *key = first; key < end; key++)
            if (strcmp(rule->keys, "*") != 0 && is_open(key, rule->keys))
                refuse(translation, key->name, "recon does not know this value; check it");
}
