/* What the record says of the run: its iterations, parameters and times. */
#include <math.h>
#include <stdlib.h>

#include "volume/report/html.h"
#include "volume/report/plot.h"
#include "volume/report/sections.h"

bool section_iterations(FILE *page, const json_t *record, Error *error) {
    const json_t *residuals = json_object_get(record, "residuals");
    const int count = (int)json_array_size(residuals);
    if (count == 0) return true;
    float *values = allocate(count, sizeof *values, error);
    if (!values) return false;
    for (int i = 0; i < count; i++) {
        const json_t *residual = json_array_get(residuals, (size_t)i);
        values[i] = json_is_number(residual) ? (float)json_number_value(residual) : NAN;
    }
    fputs("<h2>Iterations</h2>\n", page);
    html_begin_figure(page, "Residual of each iteration");
    plot_print(page, &(Plot){.x_label = "iteration",
                             .y_label = "residual",
                             .count = count,
                             .values = values,
                             .origin = 1,
                             .step = 1,
                             .logarithmic = true});
    html_end_figure(page, "The curve should fall and level off: if it still falls steeply at the end, more iterations "
                          "would change the volume, and if it rises, the method has not converged.");
    free(values);
    return true;
}

static void print_parameter(FILE *page, const char *key, const char *given, const char *resolved) {
    fputs("<tr>", page);
    html_element(page, "th", key);
    fputs("<td>", page);
    html_text(page, given);
    if (resolved) fputs(*given ? " &rarr; " : "&rarr; ", page);
    if (resolved) html_element(page, "b", resolved);
    fputs("</td></tr>\n", page);
}

void section_parameters(FILE *page, const json_t *record) {
    const char *key;
    json_t *value;
    fputs("<h2>Parameters</h2>\n<p>Those that shape the volume. An arrow leads to the value that recon chose.</p>\n"
          "<div class=columns><table class=parameters>\n",
          page);
    json_object_foreach(json_object_get(record, "parameters"), key, value) {
        const char *given = json_string_value(value), *resolved = member_text(json_object_get(record, "resolved"), key);
        if (given && (*given || resolved)) print_parameter(page, key, given, resolved);
    }
    fputs("</table></div>\n", page);
}

static void print_workers(FILE *page, const json_t *record) {
    const json_t *devices = json_object_get(record, "devices");
    const size_t processes = json_array_size(json_object_get(record, "processes"));
    fputs("<p>Seconds", page);
    if (processes > 1) fprintf(page, " of the last of %zu processes", processes);
    for (size_t i = 0; i < json_array_size(devices); i++) {
        fputs(i ? ", " : " on ", page);
        html_text(page, json_string_value(json_array_get(devices, i)));
    }
    fputs(". Stages run side by side, so they need not add up to the total.</p>\n", page);
}

void section_times(FILE *page, const json_t *record) {
    json_t *stages = json_object_get(record, "seconds"), *value;
    const char *stage;
    double longest = 1e-3;
    json_object_foreach(stages, stage, value) longest = fmax(longest, json_number_value(value));
    fputs("<h2>Times</h2>\n", page);
    print_workers(page, record);
    fputs("<table class=times>\n", page);
    json_object_foreach(stages, stage, value) {
        const double seconds = json_number_value(value);
        fputs("<tr>", page);
        html_element(page, "th", stage);
        fprintf(page, "<td>%.3f</td><td><div style='width: %.1f%%'></div></td></tr>\n", seconds,
                100 * seconds / longest);
    }
    fputs("</table>\n", page);
}
