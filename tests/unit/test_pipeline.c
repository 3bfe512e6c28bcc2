/* The pipeline on simulated cards. */
#include "scratch_files.h"
#include "simulated_cards.h"

#include <hdf5.h>
#include <stdatomic.h>
#include <xxhash.h>

#include "base/log.h"
#include "params/params.h"
#include "pipeline/pipeline.h"
#include "pipeline/sizing.h"
#include "scan/open.h"

enum { VIEWS = 6, ROWS = 200, WIDTH = 12, SLOW_CARD_WAITS_FOR = ROWS / 2 + 10, LINE_BYTES = WIDTH * sizeof(float) };

static Settings settings;
static Resources resources = {.host_memory = 1 << 30};
static Scan *scan;
static Input *input;
static Plan *plan;
static float pixels[VIEWS][ROWS][WIDTH];
static int strip_bytes, depth;

typedef struct {
    float voxels[ROWS][WIDTH * WIDTH];
    atomic_int deliveries[ROWS], strips;
    _Atomic int64_t clipped, filled;
} Volume;
static Volume expected, actual;

static bool keep_block(void *context, Span block, Strips *strips, int64_t clipped, int writer, Error *error) {
    (void)writer;
    Volume *volume = context;
    if (block.first % depth != 0 || block.end != min_int(block.first + depth, ROWS))
        return FAIL(error, STATUS_FAILED, "slices %d:%d are no block", block.first, block.end);
    for (const Strip *strip = &strips->current; strip->bytes > 0; volume->strips++) {
        memcpy((char *)volume->voxels[block.first] + strip->offset, strip->voxels, (size_t)strip->bytes);
        if (!strips_advance(strips, error)) return false;
    }
    for (int slice = block.first; slice < block.end; slice++) volume->deliveries[slice]++;
    volume->clipped += clipped;
    return true;
}

static bool keep_events(void *context, Span block, const int64_t events[EVENT_KINDS], Error *error) {
    (void)block, (void)error;
    ((Volume *)context)->filled += events[EVENT_FILLED];
    return true;
}

static bool run_with(Sink sink, Error *error) {
    log_reset_warnings();
    const bool ok = pipeline_run(
        &(Work){.plan = plan, .ranges = &(Span){0, plan->geometry.grid.slices}, .range_count = 1, .sink = sink},
        &resources, error);
    assert_int_equal(downloads_under_way, 0);
    return ok;
}

static bool run_into(Volume *volume, Error *error) {
    memset(volume, 0, sizeof *volume);
    return run_with((Sink){.take = keep_block,
                           .take_events = keep_events,
                           .context = volume,
                           .depth = depth,
                           .strip_bytes = strip_bytes},
                    error);
}

static void assert_gives_the_volume(void) {
    Error error;
    assert_accepted(run_into(&actual, &error), &error);
    for (int slice = 0; slice < ROWS; slice++) {
        assert_int_equal(actual.deliveries[slice], 1);
        assert_true(fabsf(actual.voxels[slice][WIDTH * WIDTH / 2 + WIDTH / 2]) > 0);
    }
    assert_memory_equal(actual.voxels, expected.voxels, sizeof actual.voxels);
    assert_int_equal(actual.filled, ROWS);
}

static void write_scan(void) {
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < VIEWS * ROWS * WIDTH; i++)
        pixels[i / WIDTH / ROWS][i / WIDTH % ROWS][i % WIDTH] = (float)erand48(seed);
    for (int row = 0; row < ROWS; row++) pixels[row % VIEWS][row][7] = NAN; /* one to fill in every slice */
    const hid_t file = H5Fcreate("scan.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(3, (hsize_t[]){VIEWS, ROWS, WIDTH}, NULL);
    const hid_t views = H5Dcreate2(file, "views", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Dwrite(views, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pixels) >= 0);
    H5Dclose(views);
    H5Sclose(space);
    H5Fclose(file);
}

static void replan(void) {
    Error error;
    plan_destroy(plan);
    input_destroy(input);
    input = input_create(&settings, scan, resources.pool, &error);
    const AutoValues values = auto_values_given(&settings);
    plan = input ? plan_create(input, &values, NULL, &error) : NULL;
    assert_accepted(plan != NULL, &error);
    if (!plan) abort(); /* for analysers, which cannot see that a failed assertion does not return */
}

static void make_plan(Error *error) {
    static const Override keys[] = {
        {"input.path=scan.h5", "test", NULL},          {"input.data=/views", "test", NULL},
        {"input.values=line_integrals", "test", NULL}, {"input.angle_step_deg=30", "test", NULL},
        {"denoise.method=tv", "test", NULL},           {"denoise.tv_weight=0.01", "test", NULL},
        {"denoise.tv_iterations=2", "test", NULL},     {"geometry.center=5.2", "test", NULL}};
    assert_accepted(params_load(NULL, keys, COUNT_OF(keys), &settings, error), error);
    scan = scan_open(&settings.input, resources.pool, error);
    assert_accepted(scan != NULL, error);
    plan = NULL;
    input = NULL;
    replan();
}

/* The expected volume comes from one plain CPU worker; it is then replaced by two cards. */
static int set_up(void **state) {
    Error error;
    if (enter_scratch(state) != 0) return -1;
    log_set_level(LOG_QUIET);
    strip_bytes = 5 * LINE_BYTES;
    depth = 1;
    write_scan();
    resources.pool = pool_create(2, &error);
    make_plan(&error);
    devices_request(&resources.devices, &(DeviceRequest){.backend = BACKEND_CPU, .local_count = 1});
    assert_accepted(devices_wait(&resources.devices, &error) && run_into(&expected, &error), &error);
    devices_request(&resources.devices,
                    &(DeviceRequest){.backend = BACKEND_CPU, .devices = {.count = CARDS}, .local_count = 1});
    assert_accepted(devices_wait(&resources.devices, &error), &error);
    simulate_cards(&resources.devices);
    return 0;
}

static int tear_down(void **state) {
    devices_close(&resources.devices);
    plan_destroy(plan);
    input_destroy(input);
    scan_close(scan);
    pool_destroy(resources.pool);
    return leave_scratch(state);
}

static void a_fast_card_takes_over_from_a_slow_one(void **state) {
    (void)state;
    cards[0].waits_for = SLOW_CARD_WAITS_FOR;
    assert_gives_the_volume();
    assert_true(cards[1].slices_made > SLOW_CARD_WAITS_FOR);
}

static void a_full_card_is_left_out_with_a_warning(void **state) {
    (void)state;
    cards[0].claimed_free = 1000;
    assert_gives_the_volume();
    assert_int_equal(cards[0].slices_made, 0);
    assert_int_equal(log_warning_count(), 1);
    assert_non_null(strstr(log_warning_text(0), "too little free memory"));
}

static void no_usable_card_is_an_error(void **state) {
    (void)state;
    Error error;
    cards[0].claimed_free = cards[1].really_free = 1000;
    assert_refused(run_into(&actual, &error), &error, STATUS_FAILED, "not enough GPU memory");
}

static void memory_that_is_not_there_after_all_gives_thinner_slabs(void **state) {
    (void)state;
    assert_gives_the_volume();
    for (int i = 0; i < CARDS; i++) {
        cards[i].really_free = cards[i].used - 100;
        arena_free(&resources.devices.list[i].memory);
    }
    assert_gives_the_volume();
    assert_int_equal(log_warning_count(), 0);
}

static void a_fault_at_any_moment_ends_the_run_with_its_message(void **state) {
    (void)state;
    for (int calls = 1; calls < 60; calls++) {
        Error error;
        cards[0].calls_until_fault = cards[1].calls_until_fault = calls;
        assert_refused(run_into(&actual, &error), &error, STATUS_FAILED, "fell off the bus");
        for (int slice = 0; slice < ROWS; slice++)
            if (actual.deliveries[slice])
                assert_memory_equal(actual.voxels[slice], expected.voxels[slice], sizeof actual.voxels[slice]);
    }
    cards[0].calls_until_fault = cards[1].calls_until_fault = 0;
    assert_gives_the_volume();
}

static void strips_are_whole_lines_of_the_size_that_the_sink_asks_for(void **state) {
    (void)state;
    static const struct {
        int bytes, strips;
    } cases[] = {{0, 1}, {1, WIDTH}, {5 * LINE_BYTES + 7, 3}, {6 * LINE_BYTES, 2}, {7 * LINE_BYTES, 2}, {1 << 20, 1}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        strip_bytes = cases[i].bytes;
        assert_gives_the_volume();
        assert_int_equal(actual.strips, ROWS * cases[i].strips);
    }
}

static void pipelines_that_run_at_once_share_the_cores_among_their_writers(void **state) {
    (void)state;
    Error error;
    resources.pipelines = 2;
    assert_gives_the_volume();
    const Work work = {.plan = plan, .ranges = &(Span){0, ROWS}, .range_count = 1, .sink = {.depth = 1}};
    for (; resources.pipelines > 0; resources.pipelines--) {
        Sizing sizing;
        assert_accepted(sizing_choose(&work, &resources, (int64_t[CARDS]){INT64_MAX, INT64_MAX}, &sizing, &error),
                        &error);
        assert_int_equal(sizing.writers * resources.pipelines, pool_size(resources.pool));
    }
}

static void fullness_is_of_the_whole_volume_and_the_tightest_memory(void **state) {
    (void)state;
    const Work whole = {.plan = plan, .ranges = &(Span){0, ROWS}, .range_count = 1, .sink = {.depth = 1}};
    Work last = whole;
    last.ranges = &(Span){ROWS - 1, ROWS};
    assert_true(pipeline_fullness(&last, &resources) < 0.01);
    Error error;
    Sizing sizing;
    assert_accepted(sizing_choose(&whole, &resources, (int64_t[CARDS]){INT64_MAX, INT64_MAX}, &sizing, &error), &error);
    resources.gpu_memory = 4 * sizing.workers[0].device_bytes;
    assert_true(pipeline_fullness(&last, &resources) == 0.25);
    resources.host_memory = 2 * (sizing.shared_host_bytes + CARDS * sizing.workers[0].host_bytes);
    assert_true(pipeline_fullness(&last, &resources) == 0.5);
    cards[0].claimed_free = cards[1].claimed_free = 1000;
    assert_true(isinf(pipeline_fullness(&last, &resources)));
}

/* As a resumed run does with the slices that it has already. */
static bool keep_odd_slices(void *context, Span block, Strips *strips, int64_t clipped, int writer, Error *error) {
    return block.first % 2 == 0 || keep_block(context, block, strips, clipped, writer, error);
}

static void a_sink_may_leave_a_slice_unread(void **state) {
    (void)state;
    Error error;
    memset(&actual, 0, sizeof actual);
    assert_accepted(
        run_with((Sink){.take = keep_odd_slices, .context = &actual, .depth = depth, .strip_bytes = strip_bytes},
                 &error),
        &error);
    for (int slice = 1; slice < ROWS; slice += 2)
        assert_memory_equal(actual.voxels[slice], expected.voxels[slice], sizeof actual.voxels[slice]);
}

static void blocks_arrive_whole_whoever_makes_them(void **state) {
    (void)state;
    static const int depths[] = {3, 16, 24, 64, ROWS + 1};
    for (int i = 0; i < 2 * COUNT_OF(depths); i++) {
        depth = depths[i / 2];
        strip_bytes = i % 2 ? 0 : 5 * LINE_BYTES;
        cards[0].waits_for = depth < 20 ? SLOW_CARD_WAITS_FOR : 0;
        cards[1].slices_made = 0;
        assert_gives_the_volume();
    }
}

static void blocks_are_joined_from_tiles_and_count_their_clipped_voxels(void **state) {
    (void)state;
    Error error;
    settings.output.type = VOXEL_UINT8;
    settings.output.range[0] = 0, settings.output.range[1] = 0.05;
    settings.reconstruction.size = 2 * WIDTH; /* which fills a slice of Volume with bytes */
    replan();
    assert_accepted(run_into(&expected, &error), &error);
    depth = 7;
    /* Less and less, until the slices come in tiles: each is then backprojected more than once. */
    for (resources.gpu_memory = cards[0].used; cards[0].slices_made + cards[1].slices_made < 2 * ROWS;) {
        resources.gpu_memory -= 4000;
        cards[0].slices_made = cards[1].slices_made = 0;
        assert_accepted(run_into(&actual, &error), &error);
        assert_memory_equal(actual.voxels, expected.voxels, sizeof actual.voxels);
        assert_true(actual.clipped == expected.clipped && expected.clipped > 0 && actual.filled == ROWS);
    }
    resources.gpu_memory = 0;
}

enum { BLOCK_DEPTH = 8 /* half a slab, as on a real card */, CHUNK_ROWS = 3 };

typedef struct {
    Pyramid pyramid;
    uint64_t digests[ROWS / BLOCK_DEPTH + 1][CHUNK_ROWS];
    _Atomic int64_t filled, rows, strips;
} Chunks;

static bool digest_chunks(void *context, ChunkRow row, Strips *strips, int64_t clipped, Error *error) {
    Chunks *chunks = context;
    const int64_t chunk = chunk_voxels(&chunks->pyramid.levels[row.level]) * voxel_bytes(plan->type);
    uint64_t digest = (uint64_t)clipped;
    for (const Strip *strip = &strips->current; strip->bytes > 0; chunks->strips++) {
        if (strip->bytes % chunk != 0) return FAIL(error, STATUS_FAILED, "a strip cuts a chunk");
        for (int64_t at = 0; at < strip->bytes; at += chunk)
            digest = XXH3_64bits_withSeed((const char *)strip->voxels + at, (size_t)chunk, digest);
        if (!strips_advance(strips, error)) return false;
    }
    chunks->digests[row.block.first / BLOCK_DEPTH][2 * row.level + row.row] = digest;
    chunks->rows++;
    return true;
}

static bool count_filled(void *context, Span block, const int64_t events[EVENT_KINDS], Error *error) {
    (void)block, (void)error;
    ((Chunks *)context)->filled += events[EVENT_FILLED];
    return true;
}

static void make_chunks(Chunks *chunks, int64_t bytes_per_strip) {
    Error error;
    const Grid *grid = &plan->geometry.grid;
    memset(chunks, 0, sizeof *chunks);
    chunks->pyramid = pyramid_lay_out(grid->slices, grid->height, grid->width, BLOCK_DEPTH);
    assert_int_equal(chunks->pyramid.row_count, CHUNK_ROWS);
    const Sink sink = {.take_chunks = digest_chunks,
                       .take_events = count_filled,
                       .context = chunks,
                       .depth = BLOCK_DEPTH,
                       .strip_bytes = bytes_per_strip,
                       .pyramid = chunks->pyramid};
    assert_accepted(run_with(sink, &error), &error);
    assert_int_equal(chunks->rows, CHUNK_ROWS * divide_up(grid->slices, BLOCK_DEPTH));
    assert_int_equal(chunks->filled, grid->slices);
}

static void chunks_are_the_same_from_a_card_and_from_the_scratch_file(void **state) {
    (void)state;
    static const Override keys[] = {{"input.path=scan.h5", "test", NULL},
                                    {"input.rows=:75", "test", NULL},
                                    {"reconstruction.size=259", "test", NULL},
                                    {"reconstruction.region_y=97:162", "test", NULL}};
    static Settings wide;
    static Chunks first, later;
    Error error;
    assert_accepted(params_load(NULL, keys, COUNT_OF(keys), &wide, &error), &error);
    settings.input.rows = wide.input.rows;
    settings.reconstruction = wide.reconstruction;
    settings.output.type = VOXEL_UINT16;
    settings.output.range[0] = 0, settings.output.range[1] = 0.05;
    replan();
    make_chunks(&first, 1);
    assert_true(first.strips > 2 * first.rows);
    make_chunks(&later, 150000);
    assert_true(later.strips > later.rows && later.strips < first.strips);
    assert_memory_equal(later.digests, first.digests, sizeof first.digests);
    resources.gpu_memory = 2 * first.pyramid.levels[0].block_stride * voxel_bytes(plan->type);
    make_chunks(&later, 1);
    resources.gpu_memory = 0;
    assert_int_equal(later.strips, later.rows);
    assert_memory_equal(later.digests, first.digests, sizeof first.digests);
}

/* Row r becomes row r + 1 or r - 1 of its input: the state is the three taps. */
static bool shift_rows(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const BlurJob blur = {.extent = job->extent,
                          .in = job->in,
                          .out = job->out,
                          .axis = ALONG_PLANES,
                          .held = job->held,
                          .taps = self->state,
                          .radius = 1,
                          .blur_gain = 1};
    return device->backend->blur(device, &blur, error);
}

static void any_number_of_corrections_can_need_their_neighbours(void **state) {
    (void)state;
    enum { SHIFTS = 60 };
    static float up[3] = {0, 0, 1}, down[3] = {1, 0, 0};
    static const CorrectionKind shift = {.stage = "shift", .state_bytes = sizeof up, .run = shift_rows};
    static Correction list[1 + 2 * SHIFTS];
    for (int i = 0; i < COUNT_OF(list); i++) {
        list[i] = plan->corrections.list[0];
        if (i == 0) continue;
        list[i].kind = &shift;
        list[i].reach = 1;
        list[i].state = i <= SHIFTS ? up : down;
    }
    plan->corrections = (Corrections){.list = list, .count = COUNT_OF(list), .frame_count = COUNT_OF(list)};
    Error error;
    assert_accepted(run_into(&actual, &error), &error);
    /* The first rows were shifted off the detector. */
    assert_memory_not_equal(actual.voxels[0], expected.voxels[0], sizeof actual.voxels[0]);
    for (int slice = SHIFTS + plan->denoiser.reach[2]; slice < ROWS; slice++)
        assert_memory_equal(actual.voxels[slice], expected.voxels[slice], sizeof actual.voxels[slice]);
}

/* As in a cone, a slice falls on more rows the higher it lies. */
static Span widening_rows(const Geometry *geometry, Box voxels) {
    const int first = geometry->grid.slice_rows[voxels.slices.first],
              last = geometry->grid.slice_rows[voxels.slices.end - 1];
    return (Span){first - first / 20, min_int(last + last / 8 + 1, ROWS)};
}

static bool sum_footprints(Method *self, Device *device, const MethodJob *job, Error *error) {
    (void)device, (void)error;
    for (int slice = job->voxels.slices.first; slice < job->voxels.slices.end; slice++) {
        const Span seen = method_needs(self, (Box){.slices = {slice, slice + 1}}).sinograms;
        float *sum = line_of(&job->out, slice, 0);
        *sum = 0;
        for (int sinogram = seen.first; sinogram < seen.end; sinogram++)
            *sum += line_of(&job->sinograms, sinogram, 2)[3];
    }
    return true;
}

static void a_slice_may_need_many_rows(void **state) {
    (void)state;
    static const Beam widening = {.rows = widening_rows};
    settings.denoise.method = DENOISE_NONE;
    for (settings.input.rows.step = 1; settings.input.rows.step < 10; settings.input.rows.step += 8) {
        Error error;
        replan();
        MethodKind summing = *plan->method.kind;
        summing.run = sum_footprints;
        plan->method.kind = &summing;
        plan->geometry.beam = &widening;
        assert_accepted(geometry_list_sinograms(&plan->geometry, &plan->heap, &error) && run_into(&actual, &error),
                        &error);
        for (int slice = 0; slice < plan->geometry.grid.slices; slice++) {
            const Span rows = widening_rows(&plan->geometry, (Box){.slices = {slice, slice + 1}});
            float sum = 0;
            for (int row = rows.first; row < rows.end; row++) sum += pixels[2][row][3];
            assert_true(sum > 0 && actual.voxels[slice][0] == sum);
        }
        assert_int_equal(actual.filled, plan->geometry.sinograms);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_fast_card_takes_over_from_a_slow_one, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_full_card_is_left_out_with_a_warning, set_up, tear_down),
        cmocka_unit_test_setup_teardown(no_usable_card_is_an_error, set_up, tear_down),
        cmocka_unit_test_setup_teardown(memory_that_is_not_there_after_all_gives_thinner_slabs, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_fault_at_any_moment_ends_the_run_with_its_message, set_up, tear_down),
        cmocka_unit_test_setup_teardown(strips_are_whole_lines_of_the_size_that_the_sink_asks_for, set_up, tear_down),
        cmocka_unit_test_setup_teardown(pipelines_that_run_at_once_share_the_cores_among_their_writers, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(fullness_is_of_the_whole_volume_and_the_tightest_memory, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_sink_may_leave_a_slice_unread, set_up, tear_down),
        cmocka_unit_test_setup_teardown(blocks_arrive_whole_whoever_makes_them, set_up, tear_down),
        cmocka_unit_test_setup_teardown(blocks_are_joined_from_tiles_and_count_their_clipped_voxels, set_up, tear_down),
        cmocka_unit_test_setup_teardown(chunks_are_the_same_from_a_card_and_from_the_scratch_file, set_up, tear_down),
        cmocka_unit_test_setup_teardown(any_number_of_corrections_can_need_their_neighbours, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_slice_may_need_many_rows, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
