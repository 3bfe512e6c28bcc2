/* The projector and its transpose, on every back end that this machine has. */
#include "scratch_files.h"

#include "methods/iterative/projection.h"
#include "params/settings.h"

typedef struct {
    int columns, size, views, slices;
    double first_deg, step_deg, center, shift; /* each view's centre is off by up to `shift` */
    bool whole_field;
} Case;

/* Odd sizes, few and many views, a wedge, angles in no order, an axis far off the middle, and every count of lanes. */
static const Case CASES[] = {
    {.columns = 97, .size = 97, .views = 150, .slices = 3, .step_deg = 1.2, .center = 48},
    {.columns = 128, .size = 128, .views = 8, .slices = 17, .step_deg = 22.5, .center = 63.5, .whole_field = true},
    {.columns = 131, .size = 150, .views = 41, .slices = 64, .first_deg = -60, .step_deg = 3, .center = 70.3},
    {.columns = 100, .size = 163, .views = 77, .slices = 33, .step_deg = 137.508, .center = 18.7, .shift = 6},
    {.columns = 301, .size = 301, .views = 1, .slices = 1, .first_deg = 45, .center = 149.2},
    {.columns = 210, .size = 210, .views = 700, .slices = 9, .step_deg = -0.514, .center = 101.9, .shift = 0.7},
};

static Pool *pool;
static Device *device;
static Error error;

typedef struct {
    Heap heap;
    Arena arena;
    Projection field;
    Span slab;
    double *angles, *centers, *weights;
    Planes slices, sinograms; /* on the device */
    float *u, *b, *back, *forward;
} Pair;

static double uniform(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

static int64_t floats_of(Planes planes) {
    return planes.capacity * planes.plane_stride;
}

static void pair_create(Pair *pair, const Case *c, Precision precision) {
    static Geometry geometry;
    *pair = (Pair){.arena = {.device = device}, .slab = {0, min_int(c->slices, device->backend->best_slab)}};
    pair->angles = heap_allocate(&pair->heap, c->views, sizeof(double), &error);
    pair->centers = heap_allocate(&pair->heap, c->views, sizeof(double), &error);
    pair->weights = heap_allocate(&pair->heap, c->views, sizeof(double), &error);
    for (int view = 0; view < c->views; view++) {
        pair->weights[view] = 1;
        pair->angles[view] = (c->first_deg + view * c->step_deg) * M_PI / 180;
        pair->centers[view] = c->center + c->shift * (2 * uniform() - 1);
    }
    geometry = (Geometry){.views = c->views,
                          .columns = c->columns,
                          .angles = pair->angles,
                          .centers = pair->centers,
                          .weights = pair->weights,
                          .grid = {.size = c->size}};
    const ProjectionShape shape = {.size = c->size,
                                   .round = c->whole_field,
                                   .filtered = c->whole_field,
                                   .allows_half = precision != PRECISION_SINGLE};
    assert_true(projection_create(&pair->field, &geometry, shape, &pair->heap, &error));
    const int slab = pair->slab.end;
    projection_reserve(&pair->field, slab, &pair->arena);
    pair->slices = projection_slices(&pair->field, slab, &pair->arena);
    pair->sinograms = projection_sinograms(&pair->field, slab, &pair->arena);
    assert_true(arena_end(&pair->arena, &error));
    pair->u = heap_allocate(&pair->heap, floats_of(pair->slices), sizeof(float), &error);
    pair->back = heap_allocate(&pair->heap, floats_of(pair->slices), sizeof(float), &error);
    pair->b = heap_allocate(&pair->heap, floats_of(pair->sinograms), sizeof(float), &error);
    pair->forward = heap_allocate(&pair->heap, floats_of(pair->sinograms), sizeof(float), &error);
}

static void pair_destroy(Pair *pair) {
    assert_true(device->backend->drain(device, &error));
    arena_free(&pair->arena);
    heap_free(&pair->heap);
}

static void transfer(void *to, const void *from, Planes planes) {
    assert_true(device->backend->transfer(device, to, from, floats_of(planes) * (int64_t)sizeof(float), &error));
}

static void project(Pair *pair) {
    transfer(pair->slices.base, pair->u, pair->slices);
    assert_true(project_forward(&pair->field, device, pair->slab, pair->slices, pair->sinograms, &error));
    transfer(pair->forward, pair->sinograms.base, pair->sinograms);
}

static void backproject(Pair *pair) {
    transfer(pair->sinograms.base, pair->b, pair->sinograms);
    assert_true(project_back(&pair->field, device, pair->slab, pair->sinograms, pair->slices, &error));
    transfer(pair->back, pair->slices.base, pair->slices);
}

static double dot(const float *a, const float *b, Planes planes, int slice) {
    double sum = 0;
    for (int64_t i = slice * planes.plane_stride; i < (slice + 1) * planes.plane_stride; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

/* Slices differ by up to 1e12 in scale, which 16-bit floats could not span. */
static double scale_of(int slice) {
    return pow(1000, slice % 5 - 2);
}

static void fill_slices(Pair *pair, double (*value)(double x, double y)) {
    const double middle = (pair->field.size - 1) / 2.0;
    for (int slice = 0; slice < pair->slab.end; slice++)
        for (int y = 0; y < pair->field.size; y++)
            for (int x = 0; x < pair->field.size; x++)
                if (in_circle(&pair->field.circle, x, y))
                    pair->u[line_offset(&pair->slices, slice, y) + x] =
                        (float)(scale_of(slice) * value(x - middle, middle - y));
}

static double white_noise(double x, double y) {
    (void)x, (void)y;
    return 2 * uniform() - 1;
}

/* With b = A u plus noise, the product is not small by chance, and a wrong weight anywhere changes it. Values of one
 * sign would hide a misplaced pixel. */
static void assert_transposes(Precision precision, double tolerance) {
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        Pair pair;
        pair_create(&pair, &CASES[i], precision);
        fill_slices(&pair, white_noise);
        project(&pair);
        for (int64_t at = 0; at < floats_of(pair.sinograms); at++)
            pair.b[at] = pair.forward[at] * (float)(1 + white_noise(0, 0));
        backproject(&pair);
        double worst = 0;
        for (int slice = 0; slice < pair.slab.end; slice++) {
            const double miss =
                fabs(dot(pair.u, pair.back, pair.slices, slice) / dot(pair.forward, pair.b, pair.sinograms, slice) - 1);
            if (!(miss <= tolerance)) fail_msg("case %d, slice %d: the products differ by %g", i, slice, miss);
            worst = fmax(worst, miss);
        }
        print_message("case %d: the products differ by %.1e\n", i, worst);
        pair_destroy(&pair);
    }
}

static const double DISC_X = 9.3, DISC_Y = -5.1, DISC_RADIUS = 35;

static double disc(double x, double y) {
    return fmin(fmax(DISC_RADIUS + 0.5 - hypot(x - DISC_X, y - DISC_Y), 0), 1);
}

/* The disc's area up to `s` from its middle, less half of the whole. */
static double area_up_to(double s) {
    const double t = fmin(fmax(s / DISC_RADIUS, -1), 1);
    return DISC_RADIUS * DISC_RADIUS * (t * sqrt(1 - t * t) + asin(t));
}

static double distance_from_chords(const Pair *pair, int slice) {
    double squared_errors = 0, squares = 0;
    for (int view = 0; view < pair->field.views; view++) {
        const double angle = pair->angles[view];
        const double middle = pair->centers[view] + DISC_X * cos(angle) + DISC_Y * sin(angle);
        for (int column = 0; column < pair->field.columns; column++) {
            const double s = pair->field.first_column + column - middle;
            const double chord = area_up_to(s + 0.5) - area_up_to(s - 0.5);
            const double found = pair->forward[line_offset(&pair->sinograms, slice, view) + column] / scale_of(slice);
            squared_errors += pow(found - chord, 2);
            squares += chord * chord;
        }
    }
    return sqrt(squared_errors / squares);
}

static void assert_chords(Precision precision) {
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        Pair pair;
        pair_create(&pair, &CASES[i], precision);
        fill_slices(&pair, disc);
        project(&pair);
        for (int slice = 0; slice < pair.slab.end; slice++) assert_true(distance_from_chords(&pair, slice) < 0.01);
        print_message("case %d: %.1e from the chords\n", i, distance_from_chords(&pair, 0));
        memcpy(pair.b, pair.forward, (size_t)floats_of(pair.sinograms) * sizeof(float));
        project(&pair);
        assert_memory_equal(pair.b, pair.forward, (size_t)floats_of(pair.sinograms) * sizeof(float));
        pair_destroy(&pair);
    }
}

static void the_backprojector_is_the_transpose_in_float32(void **state) {
    (void)state;
    assert_transposes(PRECISION_SINGLE, 1e-5);
}

static void the_backprojector_is_the_transpose_in_mixed_precision(void **state) {
    (void)state;
    assert_transposes(PRECISION_MIXED, 1e-3);
}

static void a_disc_projects_to_its_chords_and_does_so_again_exactly(void **state) {
    (void)state;
    assert_chords(PRECISION_SINGLE);
    assert_chords(PRECISION_MIXED);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_backprojector_is_the_transpose_in_float32),
                                       cmocka_unit_test(the_backprojector_is_the_transpose_in_mixed_precision),
                                       cmocka_unit_test(a_disc_projects_to_its_chords_and_does_so_again_exactly)};
    const Backend *const backends[] = {cpu_backend(), cuda_backend()};
    pool = pool_create(2, &error);
    int failures = 0;
    for (int i = 0; i < COUNT_OF(backends); i++) {
        device = backends[i] ? backends[i]->open(0, &error) : NULL;
        failures += !device && i == 0; /* only a card may be absent */
        if (!device) continue;
        device->pool = pool;
        failures += cmocka_run_group_tests_name(device->name, tests, NULL, NULL);
        device->backend->close(device);
    }
    pool_destroy(pool);
    return failures;
}
