#include "volume/report.h"

#include <stdlib.h>
#include <time.h>

#include "base/io.h"
#include "base/text.h"
#include "volume/record.h"
#include "volume/report/html.h"
#include "volume/report/sections.h"

/* The policy has the browser refuse scripts, and anything from outside the file. */
static const char HEAD[] = "<!DOCTYPE html>\n"
                           "<html lang=en>\n"
                           "<meta charset=utf-8>\n" REPORT_SIGNATURE "\n"
                           "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
                           "style-src 'unsafe-inline'\">\n"
                           "<meta name=viewport content='width=device-width, initial-scale=1'>\n";

static const char STYLE[] =
    "<style>\n"
    ":root { --ink: #1c2430; --faint: #5a6575; --line: #dde2e9; --blue: #2563a8; --red: #b92d22 }\n"
    "body { max-width: 1000px; margin: 0 auto; padding: 28px 20px; font: 15px/1.5 system-ui, sans-serif;\n"
    "       color: var(--ink); background: white; overflow-wrap: anywhere; print-color-adjust: exact }\n"
    "h1 { margin: 0; font-size: 28px; line-height: 1.25 }\n"
    "h2 { margin: 40px 0 10px; font-size: 21px; border-bottom: 1px solid var(--line) }\n"
    "h3 { margin: 22px 0 6px; font-size: 15px }\n"
    "p { margin: 4px 0 }\n"
    "h1, header p, td { white-space: pre-wrap }\n"
    "header p, footer, figcaption, dt, small, .label, .views, .absent { color: var(--faint); font-size: 13.5px }\n"
    "footer { margin-top: 40px }\n"
    ".absent { margin: 22px 0; font-style: italic }\n"

    ".warning { --tone: var(--red); --tint: #fdf1ef }\n"
    ".sound { --tone: #1d7444 }\n"
    ".note { --tone: var(--blue); --tint: #eff5fc }\n"
    ".other { --tone: #8a6410; --tint: #fcf8ec }\n"
    ".verdict { margin: 20px 0 10px; padding: 14px 20px; border-radius: 6px; color: white; background: var(--tone) }\n"
    ".counts { float: right }\n"
    ".verdict h2 { margin: 0; border: 0 }\n"
    ".finding { margin: 8px 0; padding: 8px 16px; border-left: 4px solid var(--tone); background: var(--tint) }\n"
    ".finding b { margin-right: 6px; color: var(--tone); font-size: 12px; text-transform: uppercase }\n"

    "figure { margin: 0; break-inside: avoid }\n"
    "figcaption { margin-top: 6px }\n"
    "img { display: block; aspect-ratio: var(--aspect); width: min(100%, var(--tallest, 640px) * var(--aspect));\n"
    "      min-width: 24px; min-height: 24px }\n"
    ".cuts { display: grid; grid-template: auto 1fr / 2.11fr 1fr; gap: 4px 16px; --tallest: 320px }\n"
    ".cuts > :first-child { grid-row: span 2; --tallest: 680px }\n"
    ".scale { margin-top: 10px; font-size: 13.5px }\n"
    ".scale span { display: inline-block; width: 30%; height: 11px; margin: 0 4px; outline: 1px solid var(--line);\n"
    "              background: linear-gradient(to right, black, white) }\n"
    ".pair, .measures { display: grid; grid-template-columns: repeat(auto-fit, minmax(240px, 1fr)); gap: 0 24px }\n"
    ".measures { margin: 0 }\n"
    "dd { margin: 0; font-size: 22px }\n"

    "svg { display: block; font-size: 13px; text-anchor: middle; fill: var(--faint) }\n"
    ".y { text-anchor: end }\n"
    ".grid { stroke: var(--line) }\n"
    ".curve { fill: none; stroke: var(--blue); stroke-width: 1.5; stroke-linejoin: round; stroke-linecap: round }\n"
    ".filled { fill: var(--blue); fill-opacity: 0.2; stroke-width: 1 }\n"
    ".mark { fill: var(--red) }\n"

    ".columns { margin-top: 10px; columns: 400px; column-gap: 24px }\n"
    "table { width: 100%; border-collapse: collapse; font-size: 13.5px }\n"
    "tr { break-inside: avoid }\n"
    "th { padding-right: 16px; color: var(--faint); font-weight: normal; text-align: left; white-space: nowrap }\n"
    ".parameters :is(th, td) { padding-block: 2px; border-bottom: 1px solid var(--line); vertical-align: top }\n"
    ".times td { padding-right: 12px; text-align: right; white-space: nowrap }\n"
    ".times td:last-child { width: 100% }\n"
    ".times div { height: 10px; background: var(--blue); opacity: 0.6 }\n"
    "</style>\n";

static void print_header(FILE *page, const json_t *record) {
    const char *given = member_text(json_object_get(record, "input"), "path"), *path = given ? given : "";
    fputs(HEAD, page);
    html_element(page, "title", last_component(path));
    fprintf(page, "\n%s<header>", STYLE);
    html_element(page, "h1", last_component(path));
    html_element(page, "p", path);
    fputs("</header>\n", page);
}

static void print_footer(FILE *page) {
    const time_t now = time(NULL);
    struct tm local;
    char date[64] = "";
    if (localtime_r(&now, &local)) strftime(date, sizeof date, " on %Y-%m-%d at %H:%M %z", &local);
    fprintf(page, "<footer>Written by recon " RECON_VERSION "%s. The run's record is recon.json.</footer>\n</html>\n",
            date);
}

static bool print_page(FILE *page, const json_t *record, const Cuts *cuts, const ScanSummary *scan, Error *error) {
    print_header(page, record);
    if (!cuts) {
        section_steps(page, record);
        section_parameters(page, record);
        print_footer(page);
        return true;
    }
    section_findings(page, record, scan && scan->views > 0);
    if (!section_volume(page, cuts, error) ||
        (!record_reads_volume(record) && !section_scan(page, record, scan, error)) ||
        !section_iterations(page, record, error))
        return false;
    section_parameters(page, record);
    section_times(page, record);
    print_footer(page);
    return true;
}

bool report_save(const Folder *folder, const json_t *record, const Preview *preview, const ScanSummary *scan,
                 Error *error) {
    TextBuilder page;
    if (!text_begin(&page, error)) return false;
    if (!print_page(page.stream, record, preview ? preview_cuts(preview) : NULL, scan, error)) {
        text_discard(&page);
        return false;
    }
    char *text = text_finish(&page, error);
    const bool ok = text && folder_put(folder, REPORT_NAME, (Bytes){text, (int64_t)page.length}, error);
    free(text);
    return ok;
}
