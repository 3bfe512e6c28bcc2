/* The centre search on analytic sinograms with noise, stripes and a drifting beam. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "analysis/center/center.h"
#include "base/sizes.h"

enum { ROWS = 4, ROW_STEP = 100, MOST_VIEWS = 512 };
static const double DEGREE = M_PI / 180;

/* In units of the field's radius. A list ends at a radius of 0. */
typedef struct {
    double x, y, radius, mu;
} Disc;

static const Disc BALLS[] = {
    {0.04, -0.03, 0.8, 0.5}, {0.3, 0.2, 0.25, 0.5}, {-0.3, -0.3, 0.2, -0.3}, {-0.2, 0.45, 0.1, 1}, {0, 0, 0, 0}};
static const Disc WIDE[] = {{0.1, 0, 2.4, 0.1},   {0.3, 0.2, 0.25, 0.5}, {-0.5, -1.3, 0.2, -0.3}, {-0.2, 0.45, 0.1, 1},
                            {1.5, 0.4, 0.3, 0.5}, {-0.7, 1.6, 0.15, 1},  {-1.2, -0.6, 0.12, 1.2}, {0, 0, 0, 0}};
static const Disc FAST_SPECK[] = {{0.05, 0.8, 0.05, 6}, {0, 0, 0, 0}}; /* at its fastest at the seam */
static const Disc CENTRED[] = {{0, 0, 0.6, 0.5}, {0, 0, 0, 0}};
static const Disc OPAQUE[] = {{0.04, -0.03, 0.8, 0.5}, {0.3, 0.2, 0.2, 40}, {0, 0, 0, 0}};
static const Disc TUBE[] = {{0.004, 0.003, 0.7, 1.5}, {0.004, 0.003, 0.62, -1.5}, {0, 0, 0, 0}};
static const Disc FILLED_TUBE[] = {
    {0.004, 0.003, 0.7, 1.5}, {0.004, 0.003, 0.62, -1.5}, {0.2, 0.1, 0.1, 2}, {0, 0, 0, 0}};
static const Disc NOTHING[] = {{0, 0, 0, 0}};

typedef struct {
    const Disc *discs;
    int width, views;
    double center, step_deg, start_deg;
    double wrap_deg; /* if not 0, angles are taken modulo this */
    double noise, stripes, slope, shifts;
    double gain;       /* if not 0, multiplies the line integrals */
    double false_axis; /* if not 0, rings of `ring_width` stand symmetrically about this column */
    int ring_width, first_column;
    bool first_row_is_air;
} Scan;

static double uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-52 - 1;
}

static double area_left_of(double t) {
    t = fmax(-1, fmin(1, t));
    return t * sqrt(1 - t * t) + asin(t);
}

static double line_integral(const Scan *scan, double angle, double offset) {
    const double left = scan->center, right = scan->width - 1 - left;
    const double field =
        fabs(scan->step_deg) * scan->views > 359 && !scan->wrap_deg ? fmax(left, right) : fmin(left, right);
    double sum = 0;
    for (const Disc *disc = scan->discs; disc->radius > 0; disc++) {
        const double u = offset - field * (disc->x * cos(angle) + disc->y * sin(angle)), r = field * disc->radius;
        if (fabs(u) < r + 1)
            sum += disc->mu / field * r * r * (area_left_of((u + 0.5) / r) - area_left_of((u - 0.5) / r));
    }
    return sum;
}

static double stripe(const Scan *scan, int column) {
    uint64_t state = (uint64_t)column * 0x9e3779b97f4a7c15U;
    const double ring =
        scan->ring_width && (int)fabs(column - scan->false_axis) % 29 >= 29 - scan->ring_width ? 0.5 : 0;
    return ring + (uniform(&state) > 0.6 ? scan->stripes * uniform(&state) : 0);
}

static float record(const Scan *scan, double integral, uint64_t *state) {
    const double transmission = exp(-integral);
    const double noise = scan->noise * sqrt(transmission + 0.01) * (uniform(state) + uniform(state) + uniform(state));
    return (float)(-log(fmax(transmission + noise, 1e-6)) * (scan->gain ? scan->gain : 1));
}

typedef struct {
    bool found;
    CenterFit fit;
    Error error;
} Outcome;

static Outcome search_with(Scan scan, int threads) {
    Outcome outcome = {.fit = {.center = NAN}};
    double angles[MOST_VIEWS], shifts[MOST_VIEWS];
    int rows[ROWS];
    uint64_t state = 1;
    for (int view = 0; view < scan.views; view++) {
        const double turned = view * scan.step_deg;
        angles[view] = (scan.start_deg + (scan.wrap_deg ? fmod(turned, scan.wrap_deg) : turned)) * DEGREE;
        shifts[view] = scan.shifts * (2 + uniform(&state));
    }
    float *sinograms = allocate((int64_t)ROWS * scan.views * scan.width, sizeof(float), &outcome.error),
          *next = sinograms;
    for (int row = 0; row < ROWS; row++) {
        rows[row] = row * ROW_STEP;
        const double center = scan.center + scan.slope * (row - (ROWS - 1) / 2.0) * ROW_STEP;
        const bool is_air = row == 0 && scan.first_row_is_air;
        for (int view = 0; view < scan.views; view++)
            for (int column = 0; column < scan.width; column++) {
                const double sample = is_air ? 0 : line_integral(&scan, angles[view], column - center - shifts[view]);
                *next++ = record(&scan, sample + stripe(&scan, column) + 0.03 * sin(view / 9.0), &state);
            }
    }
    const CenterSearch search = {.sinograms = sinograms,
                                 .rows = rows,
                                 .row_count = ROWS,
                                 .views = scan.views,
                                 .width = scan.width,
                                 .angles = angles,
                                 .shifts = scan.shifts ? shifts : NULL,
                                 .first_column = scan.first_column};
    Pool *pool = pool_create(threads, &outcome.error);
    outcome.found = center_find(&search, pool, &outcome.fit, &outcome.error);
    pool_destroy(pool);
    free(sinograms);
    return outcome;
}

/* `doubt` is a part of the doubt that is due, or NULL. */
static void assert_found(Scan scan, const char *doubt) {
    const Outcome outcome = search_with(scan, 2);
    if (!outcome.found) fail_msg("width %d, step %g: %s", scan.width, scan.step_deg, outcome.error.message);
    if (!(fabs(outcome.fit.center - scan.center) <= 0.25))
        fail_msg("width %d, step %g: found %g for %g", scan.width, scan.step_deg, outcome.fit.center, scan.center);
    if (scan.slope != 0) assert_true(fabs(outcome.fit.slope - scan.slope) < 0.05 * DEGREE);
    assert_true(scan.slope != 0 || fabs(outcome.fit.slope) * (ROWS - 1) * ROW_STEP < 1);
    assert_int_equal(outcome.fit.doubt != NULL, doubt != NULL);
    if (doubt && outcome.fit.doubt) assert_non_null(strstr(outcome.fit.doubt, doubt));
}

static void assert_refused(Scan scan, const char *cause) {
    const Outcome outcome = search_with(scan, 2);
    if (outcome.found) fail_msg("guessed %g", outcome.fit.center);
    assert_int_equal(outcome.error.status, STATUS_INPUT);
    if (!strstr(outcome.error.message, cause)) fail_msg("%s", outcome.error.message);
    assert_non_null(strstr(outcome.error.message, "--sweep geometry.center="));
}

static Scan rough(const Disc *discs, int views, double step_deg) {
    return (Scan){discs, 160, views, 84.3, step_deg, .noise = 0.01, .stripes = 0.03};
}

static void every_kind_of_turn(void **state) {
    (void)state;
    static const struct {
        int views;
        double step, start, wrap;
    } turns[] = {
        {180, 1, 0, 0},  {181, 1, 0, 0}, {176, 1, 0, 0},           {180, -1, 47, 0},          {180, 1, 16740.4, 0},
        {45, 4, -90, 0}, {190, 1, 0, 0}, {240, 1, 0, 0},           {200, 111.246118, 0, 180}, {360, 1, 0, 180},
        {180, 2, 0, 0},  {181, 2, 0, 0}, {173, 360 / 173.0, 0, 0}, {300, -3.07, 10, 0},
    };
    for (int i = 0; i < COUNT_OF(turns); i++) {
        Scan scan = rough(BALLS, turns[i].views, turns[i].step);
        scan.start_deg = turns[i].start;
        scan.wrap_deg = turns[i].wrap;
        scan.first_row_is_air = true;
        assert_found(scan, NULL);
    }
}

static void every_fraction_of_a_pixel_on_small_detectors(void **state) {
    (void)state;
    for (int width = 16; width <= 65; width += 7)
        for (int fifth = 0; fifth < 5; fifth++)
            assert_found((Scan){BALLS, width, 2 * width, (width - 1 + 0.4 * fifth) / 2, 90.0 / width, .noise = 0.002},
                         NULL);
}

static void offset_axis_on_either_side(void **state) {
    (void)state;
    static const double centers[] = {9.6, 30.25, 131.8, 150.1};
    for (int i = 0; i < COUNT_OF(centers); i++)
        assert_found((Scan){BALLS, 160, 360, centers[i], 1, .noise = 0.004, .stripes = 0.03}, NULL);
}

static void difficult_samples(void **state) {
    (void)state;
    const Disc *const samples[] = {WIDE, FAST_SPECK, OPAQUE};
    for (int i = 0; i < COUNT_OF(samples); i++) {
        assert_found(rough(samples[i], 180, 1), NULL);
        assert_found(rough(samples[i], 180, 2), NULL);
    }
}

static void shifts_are_not_part_of_the_centre(void **state) {
    (void)state;
    for (int step = 1; step <= 2; step++) {
        Scan scan = rough(BALLS, 180, step);
        scan.shifts = 2.5;
        assert_found(scan, NULL);
    }
}

static void any_scale_of_values(void **state) {
    (void)state;
    for (int exponent = -12; exponent <= 12; exponent += 6) {
        Scan scan = rough(BALLS, 180, 1 + (exponent % 12 == 0));
        scan.gain = pow(10, exponent);
        assert_found(scan, NULL);
    }
}

static void rings_do_not_pass_for_an_axis(void **state) {
    (void)state;
    for (int step = 1; step <= 2; step++) {
        Scan scan = rough(BALLS, 180, step);
        scan.false_axis = 70;
        scan.ring_width = 2;
        assert_found(scan, NULL);
        scan.ring_width = 12;
        if (step == 1)
            assert_refused(scan, "fit about equally well");
        else
            assert_found(scan, NULL);
    }
}

/* With nothing in the overlap, the wall is the best mirror line there is. One speck in the tube settles it. */
static void a_wobbling_wall_does_not_pass_for_an_axis(void **state) {
    (void)state;
    for (int center = 8; center < 30; center += 7) {
        assert_refused((Scan){TUBE, 160, 360, center, 1, .noise = 0.01}, "cannot find the rotation centre");
        assert_found((Scan){FILLED_TUBE, 160, 360, center, 1, .noise = 0.01}, NULL);
    }
}

static void a_tilt_is_reported(void **state) {
    (void)state;
    for (int step = 1; step <= 2; step++) {
        Scan scan = rough(BALLS, 180, step);
        scan.slope = tan((step == 1 ? 0.55 : -2.05) * DEGREE);
        assert_found(scan, NULL);
    }
}

static void a_centred_cylinder_is_found_with_a_warning(void **state) {
    (void)state;
    for (int step = 1; step <= 2; step++) assert_found(rough(CENTRED, 180, step), "does not move");
}

static void undecidable_scans_are_refused(void **state) {
    (void)state;
    for (int kind = 0; kind < 8; kind++)
        assert_refused(
            (Scan){NOTHING, 160, 180, 80, 1 + kind % 2, .noise = kind & 2 ? 0.01 : 0, .stripes = kind & 4 ? 0.05 : 0},
            "nothing is seen to move");
    assert_refused(rough(BALLS, 120, 1), "span 120.0 degrees");
    assert_refused(rough(BALLS, 40, 0), "span 0.0 degrees");
    assert_refused(rough(BALLS, 1, 1), "too few");
    assert_refused((Scan){BALLS, 4, 180, 1.5, 1, .noise = 0}, "too few");
    assert_refused((Scan){BALLS, 160, 360, -20, 1, .noise = 0.002}, "no column");
}

static void columns_count_from_the_uncropped_detector(void **state) {
    (void)state;
    Scan scan = rough(BALLS, 180, 1);
    scan.first_column = 1000;
    assert_true(fabs(search_with(scan, 2).fit.center - 1000 - scan.center) <= 0.25);
    scan.discs = NOTHING;
    assert_refused(scan, "geometry.center=1060:1100:1 ");
}

static void the_pool_size_changes_nothing(void **state) {
    (void)state;
    for (int step = 1; step <= 2; step++) {
        const Outcome one = search_with(rough(BALLS, 180, step), 1), many = search_with(rough(BALLS, 180, step), 7);
        assert_true(one.found && many.found && one.fit.center == many.fit.center);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_turn),
        cmocka_unit_test(every_fraction_of_a_pixel_on_small_detectors),
        cmocka_unit_test(offset_axis_on_either_side),
        cmocka_unit_test(difficult_samples),
        cmocka_unit_test(shifts_are_not_part_of_the_centre),
        cmocka_unit_test(any_scale_of_values),
        cmocka_unit_test(rings_do_not_pass_for_an_axis),
        cmocka_unit_test(a_wobbling_wall_does_not_pass_for_an_axis),
        cmocka_unit_test(a_tilt_is_reported),
        cmocka_unit_test(a_centred_cylinder_is_found_with_a_warning),
        cmocka_unit_test(undecidable_scans_are_refused),
        cmocka_unit_test(columns_count_from_the_uncropped_detector),
        cmocka_unit_test(the_pool_size_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
