#include "volume/trials/page.h"

#include <stdlib.h>

#include "base/io.h"
#include "base/text.h"
#include "volume/report/html.h"
#include "volume/report/image.h"
#include "volume/trials/verdict.h"

/* The policy has the browser refuse anything from outside the file. */
static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n" REPORT_SIGNATURE "\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
    "<style>\n"
    "body { max-width: 1000px; margin: 0 auto; padding: 12px 20px; font: 15px/1.5 system-ui, sans-serif;\n"
    "       color: #1c2430; background: white; overflow-wrap: anywhere }\n"
    "h1, h2, p { margin: 6px 0; font-size: inherit; white-space: pre-wrap }\n"
    "h1 { font-size: 22px }\n"
    "h2 code { margin-right: 16px }\n"
    "footer { margin-top: 10px; color: #5a6575; font-size: 13.5px }\n"
    "label { display: grid; grid-template-columns: 1fr 3fr; align-items: end; margin: 8px 0 }\n"
    "label > :not(code) { grid-column: 2; margin: 0 }\n"
    "label code { grid-row: span 2 }\n"
    ".bars { display: flex; justify-content: space-between; align-items: end; height: 36px }\n"
    ".bars i { flex: 0 1 16px; background: #b4c3d6 }\n"
    ".bars .shown { background: #2563a8 }\n"
    ".bars .best { background: #1d7444 }\n"
    "section.best b { color: #1d7444 }\n"
    ".pictures { display: grid; grid-template-columns: 2.02fr 1fr; gap: 6px; align-items: start }\n"
    ".overview { position: relative; grid-row: span 2 }\n"
    ".overview span { position: absolute; outline: 1px solid #ffd24a }\n"
    "img { display: block; width: min(100%, 640px * var(--aspect)); aspect-ratio: var(--aspect) }\n"
    ".pictures > img { width: min(100%, 317px * var(--aspect)); image-rendering: pixelated }\n"
    ".overview { width: min(100%, 640px * var(--aspect)) }\n"
    "</style>\n";

/* The sections are in the order of the trials. Over each slider, a bar for each value shows its score. */
static const char SCRIPT[] =
    "<script>\n"
    "const sliders = [...document.querySelectorAll('input')], trials = [...document.querySelectorAll('section')];\n"
    "const scores = trials.map(trial => parseFloat(trial.dataset.score)), known = scores.filter(isFinite);\n"
    "const least = Math.min(...known), range = Math.max(...known) - least || 1;\n"
    "const strides = [1, +sliders[0].max + 1];\n"
    "function show() {\n"
    "  const shown = sliders.reduce((sum, slider, key) => sum + slider.value * strides[key], 0);\n"
    "  trials.forEach((trial, index) => trial.hidden = index != shown);\n"
    "  sliders.forEach((slider, key) => {\n"
    "    const bars = Array.from({length: +slider.max + 1}, (_, value) => {\n"
    "      const index = shown + (value - slider.value) * strides[key], bar = document.createElement('i');\n"
    "      bar.className = trials[index].className || (index == shown ? 'shown' : '');\n"
    "      bar.style.height = 8 + 92 * ((scores[index] - least) / range || 0) + '%';\n"
    "      return bar;\n"
    "    });\n"
    "    slider.previousElementSibling.replaceChildren(...bars);\n"
    "  });\n"
    "}\n"
    "addEventListener('input', show);\n"
    "show();\n"
    "</script>\n";

static bool print_verdict(FILE *page, const Comparison *comparison, Error *error) {
    TextBuilder builder;
    if (!text_begin(&builder, error)) return false;
    verdict_print(builder.stream, comparison);
    char *text = text_finish(&builder, error), *rest = text;
    if (!text) return false;
    for (const char *line; (line = text_next_line(&rest));) html_element(page, "p", line);
    free(text);
    return true;
}

static void print_sliders(FILE *page, const Sweep *sweep, int shown) {
    for (int key = 0; key < sweep->key_count; key++) {
        fputs("<label>", page);
        html_element(page, "code", sweep->keys[key].option->name);
        fprintf(page, "<span class=bars></span><input type=range max=%d value=%d autocomplete=off%s></label>\n",
                sweep->keys[key].count - 1, sweep->trials[shown].values[key], key == 0 ? " autofocus" : "");
    }
}

static double aspect_of(const TrialPicture *picture) {
    return (double)picture->area.width / picture->area.height;
}

static bool print_picture(FILE *page, const TrialPicture *picture, Error *error) {
    const Panel area = picture->area;
    char description[96];
    snprintf(description, sizeof description, "columns %d:%d, rows %d:%d", area.left, area.left + area.width, area.top,
             area.top + area.height);
    return image_print(page, &(Image){description, &picture->samples, NULL, picture->contrast, aspect_of(picture)},
                       error);
}

static bool print_trial(FILE *page, const Comparison *comparison, int index, bool shown, Error *error) {
    const Trial *trial = &comparison->trials[index];
    const TrialPicture *overview = &trial->pictures[OVERVIEW];
    fprintf(page, "<section data-score=%.8g%s%s><h2>", trial->sharpness.score, trial->best ? " class=best" : "",
            shown ? "" : " hidden");
    for (int key = 0; key < comparison->sweep->key_count; key++) {
        html_element(page, "code", sweep_assignment(comparison->sweep, index, key));
        fputc(' ', page);
    }
    fprintf(page, "<b>sharpness %s</b></h2>\n<div class=pictures><div class=overview style='--aspect: %.4f'>",
            verdict_score(trial).text, aspect_of(overview));
    bool ok = print_picture(page, overview, error);
    const double across = 100.0 / overview->area.width, down = 100.0 / overview->area.height;
    for (int crop = 1; crop < comparison->picture_count; crop++) {
        const Panel area = trial->pictures[crop].area;
        fprintf(page, "<span style='left: %.2f%%; top: %.2f%%; width: %.2f%%; height: %.2f%%'></span>",
                area.left * across, area.top * down, area.width * across, area.height * down);
    }
    fputs("</div>\n", page);
    for (int crop = 1; ok && crop < comparison->picture_count; crop++)
        ok = print_picture(page, &trial->pictures[crop], error);
    fprintf(page, "</div>\n<footer>Row %d, in ", trial->slice.shape.first_row);
    html_text(page, comparison->sweep->trials[index].name);
    fprintf(page, ".tif.%s</footer></section>\n",
            comparison->picture_count > 1 ? " The crops show every pixel of the places where the slices differ most."
                                          : "");
    return ok;
}

/* The page opens at the first best trial, or else at the first of all. */
static bool print_page(FILE *page, const Comparison *comparison, const char *title, Error *error) {
    int shown = 0;
    for (int i = comparison->sweep->count - 1; i >= 0; i--)
        if (comparison->trials[i].best) shown = i;
    fputs(HEAD, page);
    html_element(page, "title", title);
    html_element(page, "h1", title);
    bool ok = print_verdict(page, comparison, error);
    print_sliders(page, comparison->sweep, shown);
    for (int i = 0; ok && i < comparison->sweep->count; i++) ok = print_trial(page, comparison, i, i == shown, error);
    fprintf(page, "%s</html>\n", SCRIPT);
    return ok;
}

bool page_save(const Comparison *comparison, const Folder *folder, Error *error) {
    TextBuilder page;
    if (!text_begin(&page, error)) return false;
    const bool printed = print_page(page.stream, comparison, last_component(folder->path), error);
    char *text = printed ? text_finish(&page, error) : NULL;
    if (!printed) text_discard(&page);
    const bool ok = text && folder_put(folder, PAGE_NAME, (Bytes){text, (int64_t)page.length}, error);
    free(text);
    return ok;
}
