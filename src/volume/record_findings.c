#include "volume/record_findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"

static json_t *findings_of(const Record *record) {
    return json_object_get(record->json, "findings");
}

bool record_has_findings(const Record *record) {
    return json_is_array(findings_of(record));
}

/* FINDING_CODES for a code of a newer recon. */
static FindingCode code_of(const json_t *stored) {
    FindingCode code = 0;
    while (code < FINDING_CODES && strcmp(finding_name(code), text_or_empty(stored, "code")) != 0) code++;
    return code;
}

static json_t *pack_finding(const Finding *finding) {
    json_t *views = finding->view_count > 0 ? json_array() : NULL;
    for (int i = 0; i < finding->view_count; i++) json_array_append_new(views, json_integer(finding->views[i]));
    if (json_array_size(views) != (size_t)finding->view_count) {
        json_decref(views);
        return NULL;
    }
    return json_pack("{s:s, s:s, s:o, s:o*, s:o*}", "code", finding_name(finding->code), "severity",
                     finding_is_warning(finding->code) ? "warning" : "note", "message", record_string(finding->message),
                     "views", views, "value", finding->has_value ? json_real(finding->value) : NULL);
}

/* Whether an item of the list is `text`, or with a `member` has it there. */
static bool list_has(const json_t *list, const char *member, const char *text) {
    json_t *string = record_string(text);
    bool found = false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        found = found || json_equal(member ? json_object_get(item, member) : item, string);
    }
    json_decref(string);
    return found;
}

static bool add_finding(json_t *findings, const Finding *finding) {
    int lacking = 0;
    size_t place = 0;
    for (int i = 0; finding_at(i); i++) lacking += finding_at(i)->code == finding->code;
    for (; place < json_array_size(findings) && code_of(json_array_get(findings, place)) <= finding->code; place++)
        lacking -= code_of(json_array_get(findings, place)) == finding->code;
    return lacking <= 0 || list_has(findings, "message", finding->message) ||
           json_array_insert_new(findings, place, pack_finding(finding)) == 0;
}

bool record_add_findings(Record *record, int first_warning, Error *error) {
    bool ok = record_has_findings(record) || json_object_set_new(record->json, "findings", json_array()) == 0;
    json_t *findings = findings_of(record), *warnings = json_object_get(record->json, "warnings");
    for (int i = 0; ok && finding_at(i); i++) ok = add_finding(findings, finding_at(i));
    for (int i = 0; ok && i < log_warning_count(); i++) {
        const char *text = log_warning_text(i);
        const Finding *finding = finding_in(text);
        const bool belongs = finding ? list_has(findings, "message", finding->message) : i >= first_warning;
        if (belongs && !list_has(warnings, NULL, text)) ok = json_array_append_new(warnings, record_string(text)) == 0;
    }
    return ok || RECORD_FAIL(error);
}

static void drop_warnings(json_t *warnings, const char *message) {
    for (size_t i = json_array_size(warnings); i-- > 0;) {
        const char *text = json_string_value(json_array_get(warnings, i));
        if (text && strstr(text, message)) json_array_remove(warnings, i);
    }
}

void record_drop_findings(Record *record, FindingCode code) {
    json_t *findings = findings_of(record);
    for (size_t i = json_array_size(findings); i-- > 0;) {
        if (code_of(json_array_get(findings, i)) != code) continue;
        drop_warnings(json_object_get(record->json, "warnings"), text_or_empty(json_array_get(findings, i), "message"));
        json_array_remove(findings, i);
    }
}

static bool report_stored(const json_t *stored, Error *error) {
    const json_t *listed = json_object_get(stored, "views"), *value = json_object_get(stored, "value");
    const int count = (int)json_array_size(listed);
    int *views = allocate(count + 1, sizeof *views, error);
    if (!views) return false;
    for (int i = 0; i < count; i++) views[i] = (int)json_integer_value(json_array_get(listed, (size_t)i));
    finding_report((Finding){.code = code_of(stored),
                             .views = views,
                             .view_count = count,
                             .has_value = json_is_number(value),
                             .value = json_number_value(value)},
                   "%s", text_or_empty(stored, "message"));
    free(views);
    return true;
}

bool record_report_findings(const Record *record, Error *error) {
    for (size_t i = 0; i < json_array_size(findings_of(record)); i++) {
        const json_t *stored = json_array_get(findings_of(record), i);
        if (code_of(stored) < FINDING_CODES && !report_stored(stored, error)) return false;
    }
    return true;
}
