/* The verdict, the findings behind it, and the record's other warnings. */
#include <string.h>

#include "volume/report/html.h"
#include "volume/report/sections.h"

enum { MOST_VIEW_RANGES = 40 };

static bool is_warning(const json_t *finding) {
    const char *severity = member_text(finding, "severity");
    return !severity || strcmp(severity, "note") != 0;
}

static void print_verdict(FILE *page, size_t warnings, size_t notes, bool examined) {
    const char *tone = warnings ? "warning" : examined ? "sound" : "note";
    const char *words = warnings ? "<h2>This volume may be wrong</h2><p>Read the findings before you use it."
                        : examined
                            ? "<h2>No fault was found</h2><p>Only some rows were examined, so look at the cuts too."
                            : "<h2>The scan was not examined</h2><p>Judge the volume by its cuts.";
    fprintf(page, "<div class='verdict %s'>", tone);
    if (warnings + notes > 0)
        fprintf(page, "<p class=counts>Findings: %zu warning%s, %zu note%s</p>", warnings, plural_s(warnings), notes,
                plural_s(notes));
    fprintf(page, "%s</p></div>\n", words);
}

static json_int_t view_at(const json_t *views, size_t index) {
    return json_integer_value(json_array_get(views, index));
}

/* "5 views: 3, 60 to 63" */
static void print_views(FILE *page, const json_t *views) {
    const size_t count = json_array_size(views);
    size_t next = 0;
    fprintf(page, "<p class=views>%zu view%s: ", count, plural_s(count));
    for (int range = 0; next < count && range < MOST_VIEW_RANGES; range++) {
        const size_t first = next++;
        while (next < count && view_at(views, next) - 1 == view_at(views, next - 1)) next++;
        fprintf(page, "%s%lld", range ? ", " : "", view_at(views, first));
        if (next > first + 1) fprintf(page, " to %lld", view_at(views, next - 1));
    }
    if (next < count) fprintf(page, ", and %zu more in recon.json", count - next);
    fputs("</p>", page);
}

static void print_findings(FILE *page, const json_t *findings, bool warnings) {
    const char *severity = warnings ? "warning" : "note";
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i), *views = json_object_get(finding, "views");
        if (is_warning(finding) != warnings) continue;
        fprintf(page, "<div class='finding %s'><b>%s</b> ", severity, severity);
        html_element(page, "code", member_text(finding, "code"));
        html_element(page, "p", member_text(finding, "message"));
        if (json_array_size(views)) print_views(page, views);
        fputs("</div>\n", page);
    }
}

/* A finding is also among the record's warnings, as its message, perhaps with its code. */
static bool repeats_finding(const char *warning, const json_t *findings) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *message = member_text(json_array_get(findings, i), "message");
        if (message && strncmp(warning, message, strlen(message)) == 0) return true;
    }
    return false;
}

static void print_other_warnings(FILE *page, const json_t *warnings, const json_t *findings) {
    int shown = 0;
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *warning = json_string_value(json_array_get(warnings, i));
        if (!warning || repeats_finding(warning, findings)) continue;
        if (shown++ == 0) fputs("<div class='finding other'><b>other warnings of the run</b>", page);
        html_element(page, "p", warning);
    }
    if (shown) fputs("</div>\n", page);
}

void section_findings(FILE *page, const json_t *record, bool examined) {
    const json_t *findings = json_object_get(record, "findings");
    size_t warnings = 0;
    for (size_t i = 0; i < json_array_size(findings); i++) warnings += is_warning(json_array_get(findings, i));
    print_verdict(page, warnings, json_array_size(findings) - warnings, examined);
    print_findings(page, findings, true);
    print_findings(page, findings, false);
    print_other_warnings(page, json_object_get(record, "warnings"), findings);
}
