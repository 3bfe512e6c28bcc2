/* The page of a time series: which steps have findings, with a link to the report of each. */
#include <string.h>

#include "base/findings.h"
#include "volume/report/html.h"
#include "volume/report/sections.h"

static bool is_note(const char *name) {
    for (FindingCode code = 0; name && code < FINDING_CODES; code++)
        if (strcmp(name, finding_name(code)) == 0) return !finding_is_warning(code);
    return false;
}

static bool has_warning(const json_t *step) {
    const json_t *codes = json_object_get(step, "findings");
    for (size_t i = 0; i < json_array_size(codes); i++)
        if (!is_note(json_string_value(json_array_get(codes, i)))) return true;
    return false;
}

static void print_verdict(FILE *page, const json_t *steps) {
    const size_t count = json_array_size(steps);
    size_t doubtful = 0;
    for (size_t i = 0; i < count; i++) doubtful += has_warning(json_array_get(steps, i));
    if (doubtful)
        fprintf(page,
                "<div class='verdict warning'><h2>%zu of %zu time step%s may be wrong</h2>"
                "<p>Read their reports before you use them.</p></div>\n",
                doubtful, count, plural_s(count));
    else
        fprintf(page,
                "<div class='verdict note'><h2>%zu time step%s, without a warning</h2>"
                "<p>The report of each shows its cuts, and what was examined.</p></div>\n",
                count, plural_s(count));
}

static void print_step(FILE *page, const json_t *step) {
    const char *name = member_text(step, "name");
    const json_t *codes = json_object_get(step, "findings");
    const bool left_out = json_is_true(json_object_get(step, "left_out"));
    fputs("<tr><th>", page);
    if (!left_out) {
        fputs("<a href='./", page);
        html_text(page, name);
        fputs("/report.html'>", page);
    }
    html_text(page, name);
    fputs(left_out ? "</th>" : "</a></th>", page);
    html_element(page, "td", member_text(step, "views"));
    fputs(left_out ? "<td>left out by input.exclude" : "<td>", page);
    for (size_t i = 0; i < json_array_size(codes); i++) {
        const char *code = json_string_value(json_array_get(codes, i));
        fprintf(page, "%s<span class=%s style='color: var(--tone)'>", i ? ", " : "",
                is_note(code) ? "note" : "warning");
        html_element(page, is_note(code) ? "code" : "b", code);
        fputs("</span>", page);
    }
    fputs("</td></tr>\n", page);
}

void section_steps(FILE *page, const json_t *record) {
    const json_t *steps = json_object_get(record, "steps"), *findings = json_object_get(record, "findings");
    print_verdict(page, steps);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        fprintf(page, "<div class='finding %s'>", is_note(member_text(finding, "code")) ? "note" : "warning");
        html_element(page, "p", member_text(finding, "message"));
        fputs("</div>\n", page);
    }
    fputs("<h2>Time steps</h2>\n<table class=parameters>\n<tr><th>step</th><th>views</th><th>findings</th></tr>\n",
          page);
    for (size_t i = 0; i < json_array_size(steps); i++) print_step(page, json_array_get(steps, i));
    fputs("</table>\n", page);
}
