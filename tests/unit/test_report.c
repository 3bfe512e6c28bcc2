/* The report of made-up runs: those too large or too odd to come from a test's scan. */
#include "scratch_files.h"

#include <math.h>

#include "base/text.h"
#include "volume/report.h"
#include "volume/report/html.h"
#include "volume/report/plot.h"

enum { SIDE = 64, MILLION = 1000000 };

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part)) count++;
    return count;
}

static void assert_has(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("'%s' is missing", part);
}

/* The page of a volume of one slice, whose voxel i is i * slope. It takes over `record`; the caller frees the text. */
static char *page_of(json_t *record, const ScanSummary *scan, float slope) {
    static float voxels[SIDE * SIDE];
    for (int i = 0; i < COUNT_OF(voxels); i++) voxels[i] = (float)i * slope;
    Error error;
    Folder folder = {.path = "."};
    const Store store = {.folder = &folder, .volume = {.type = VOXEL_FLOAT32, .shape = {1, SIDE, SIDE, 0, 1, NAN}}};
    Pool *pool = pool_create(1, &error);
    Preview *preview = preview_create(&store, &error);
    assert_true(record && pool && preview && folder_open(&folder, &error));
    preview_note(preview, (ChunkRow){.block = {0, 1}}, (Strip){voxels, 0, sizeof voxels});
    Bytes page = {0};
    assert_accepted(preview_save(preview, pool, &error) && report_save(&folder, record, preview, scan, &error) &&
                        folder_read(&folder, REPORT_NAME, &page, &error),
                    &error);
    preview_destroy(preview);
    pool_destroy(pool);
    folder_close(&folder);
    json_decref(record);
    return page.data;
}

static char *svg_of(Plot plot) {
    Error error;
    TextBuilder svg;
    assert_accepted(text_begin(&svg, &error), &error);
    plot.step = 1;
    plot_print(svg.stream, &plot);
    return text_finish(&svg, &error);
}

static void text_stays_text(void **state) {
    (void)state;
    Error error;
    TextBuilder page;
    assert_accepted(text_begin(&page, &error), &error);
    html_text(page.stream, "<a b='\"'>&lt; \xc2\xb5 \xb5 \xe2\x82< \n");
    char *text = text_finish(&page, &error);
    assert_string_equal(text, "&#60;a b=&#39;&#34;&#39;&#62;&#38;lt; \xc2\xb5 \\xb5 \\xe2\\x82&#60; \\x0a");
    free(text);
}

static void warnings_come_before_notes_and_appear_once(void **state) {
    (void)state;
    char *page =
        page_of(json_loads("{\"findings\": ["
                           "{\"code\": \"zingers\", \"severity\": \"note\", \"message\": \"a few\"},"
                           "{\"code\": \"views_repeated\", \"severity\": \"warning\", \"message\": \"<frozen\","
                           " \"views\": [3, 60, 61, 62]}],"
                           "\"warnings\": [\"<frozen [views_repeated]\", \"<slow\"]}",
                           0, NULL),
                NULL, 1);
    const char *const in_order[] = {"may be wrong", "&#60;frozen", "4 views: 3, 60 to 62<",
                                    "a few",        "&#60;slow",   "<img"};
    const char *at = page;
    for (int i = 0; i < COUNT_OF(in_order); i++) assert_non_null(at = strstr(at, in_order[i]));
    assert_int_equal(occurrences(page, "frozen"), 1);
    free(page);
}

static void absent_parts_say_why(void **state) {
    (void)state;
    char *page = page_of(json_object(), NULL, 1);
    assert_has(page, "The scan was not examined");
    assert_has(page, "input.checks = no");
    assert_int_equal(occurrences(page, "Iterations"), 0);
    free(page);
    page = page_of(json_object(), &(ScanSummary){.found_center = NAN, .center_deviation = NAN, .tilt_deg = NAN}, 0);
    assert_has(page, "The scan was not examined");
    assert_int_equal(occurrences(page, "class=absent"), 4);
    assert_int_equal(occurrences(page, "<img") + occurrences(page, "<svg"), CUT_COUNT);
    free(page);
}

/* The plot is 900 wide from x = 72, and 180 tall from y = 10. */
static void residuals_lie_on_a_logarithmic_axis(void **state) {
    (void)state;
    char *page = page_of(json_pack("{s:[fffni]}", "residuals", 10.0, 0.1, 0.001, 0), NULL, 1);
    assert_has(page, "points='72,10.0 72,10.0 297,100.0 297,100.0 522,190.0 522,190.0 972,190.0 972,190.0 '");
    assert_has(page, "y=104.0>0.1</text>");
    free(page);
}

static void any_values_give_finite_coordinates(void **state) {
    (void)state;
    const float cases[][2] = {{0, 0}, {5, 5}, {NAN, INFINITY}, {-3e38F, 3e38F}, {1e-45F, 0}, {-1, -2}};
    for (int i = 0; i < 4 * COUNT_OF(cases); i++) {
        char *svg = svg_of(
            (Plot){.count = 1 + i % 2, .values = cases[i / 4], .marked = (bool[]){true, true}, .logarithmic = i & 2});
        assert_int_equal(occurrences(svg, "nan") + occurrences(svg, "inf"), 0);
        assert_in_range(occurrences(svg, "class=y"), 2, 8);
        assert_int_equal(occurrences(svg, "<circle"), 1 + i % 2);
        free(svg);
    }
}

static void one_outlier_among_a_million_shows(void **state) {
    (void)state;
    static float levels[MILLION];
    static bool odd[MILLION];
    for (int i = 0; i < MILLION; i++) levels[i] = 1;
    levels[MILLION / 2] = 0;
    odd[MILLION / 2] = true;
    char *svg = svg_of((Plot){.count = MILLION, .values = levels, .marked = odd});
    assert_has(svg, " 522,190.0 ");
    assert_has(svg, "cx=522 cy=190.0");
    assert_int_equal(occurrences(svg, ",190.0") + occurrences(svg, "<circle"), 2);
    free(svg);
}

static void a_million_odd_views_make_a_small_page(void **state) {
    (void)state;
    static float levels[MILLION];
    static bool odd[MILLION];
    json_t *views = json_array();
    for (int i = 0; i < MILLION; i++) {
        levels[i] = (float)(i % 7);
        odd[i] = i % 2;
        if (odd[i]) json_array_append_new(views, json_integer(i));
    }
    const ScanSummary scan = {.views = MILLION, .levels = levels, .odd = odd, .sinogram = {1, MILLION, levels}};
    char *page = page_of(json_pack("{s:[{s:o}]}", "findings", "views", views), &scan, 1);
    assert_has(page, "77, 79, and 499960 more");
    assert_in_range(strlen(page), 1, 100000);
    free(page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(warnings_come_before_notes_and_appear_once),
        cmocka_unit_test(absent_parts_say_why),
        cmocka_unit_test(residuals_lie_on_a_logarithmic_axis),
        cmocka_unit_test(any_values_give_finite_coordinates),
        cmocka_unit_test(one_outlier_among_a_million_shows),
        cmocka_unit_test(a_million_odd_views_make_a_small_page),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
