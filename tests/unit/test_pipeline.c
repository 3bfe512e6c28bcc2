/* The pipeline on simulated cards: the CPU's stages behind a device that can be small, slow, or break. */
#include "scratch_files.h"

#include <hdf5.h>
#include <stdatomic.h>

#include "base/log.h"
#include "params/params.h"
#include "pipeline/pipeline.h"

enum { VIEWS = 6, ROWS = 200, WIDTH = 12, CARDS = 2, LINE_BYTES = WIDTH * sizeof(float) };

typedef struct {
    Device *device;
    int64_t claimed_free, really_free, used;
    bool slow;
    atomic_int calls_until_fault, slices_made;
} Card;

static Card cards[CARDS];
static Backend simulated;
static Crew crew;
static Settings settings;
static RowCache cache;
static Resources resources = {.crew = &crew, .cache = &cache, .host_memory = 1 << 30};
static Scan *scan;
static Plan *plan;
static atomic_int downloads_under_way;
static int strip_bytes;

typedef struct {
    float voxels[ROWS][WIDTH * WIDTH];
    atomic_int deliveries[ROWS], strips;
} Volume;
static Volume expected, actual;

static Card *card_of(const Device *device) {
    return &cards[device != cards[0].device];
}

static bool still_works(const Device *device, Error *error) {
    return atomic_fetch_sub(&card_of(device)->calls_until_fault, 1) != 1 ||
           FAIL(error, STATUS_FAILED, "the card fell off the bus");
}

static int64_t free_bytes(Device *device) {
    return card_of(device)->claimed_free;
}

static void *allocate_on_card(Device *device, int64_t bytes, Error *error) {
    Card *card = card_of(device);
    if (card->used + bytes > card->really_free) {
        error_set(error, STATUS_FAILED, "out of memory");
        return NULL;
    }
    card->used += bytes;
    return cpu_backend()->allocate(device, bytes, error);
}

static void release_on_card(Device *device, void *memory, int64_t bytes) {
    card_of(device)->used -= bytes;
    cpu_backend()->release(device, memory, bytes);
}

static void pin(Device *device, void *memory, int64_t bytes) {
    (void)device, (void)memory, (void)bytes;
}

static void unpin(Device *device, void *memory) {
    (void)device, (void)memory;
}

static bool upload(Device *device, const Copy *copy, Error *error) {
    return still_works(device, error) && cpu_backend()->upload(device, copy, error);
}

/* A download spoils its target at once, and fills it only when awaited. */
static _Thread_local Copy downloads[2];
static _Thread_local int download_count;

static bool download(Device *device, void *to, const void *from, int64_t bytes, Error *error) {
    if (download_count == COUNT_OF(downloads)) return FAIL(error, STATUS_FAILED, "a download was never awaited");
    if (!still_works(device, error)) return false;
    memset(to, 0xff, (size_t)bytes);
    downloads[download_count++] = (Copy){.to = to, .from = from, .bytes = bytes};
    downloads_under_way++;
    return true;
}

static bool await_downloads(Device *device, Error *error) {
    for (; download_count > 0; downloads_under_way--) {
        const Copy *copy = &downloads[--download_count];
        memcpy(copy->to, copy->from, (size_t)copy->bytes);
    }
    return still_works(device, error);
}

static bool wait_for_fence(Device *device, int fence, Error *error) {
    (void)fence;
    return still_works(device, error);
}

/* A slow card stands still until the other has done more than its half, however the threads are scheduled. */
static bool reconstruct(Device *device, const ReconstructJob *job, Error *error) {
    Card *card = card_of(device);
    for (int waits = 0; card->slow && cards[1].slices_made <= ROWS / 2 + 10 && waits < 20000; waits++) usleep(500);
    card->slices_made += span_length(job->slices);
    return still_works(device, error) && cpu_backend()->reconstruct(device, job, error);
}

static bool keep_slice(void *context, int slice, Strips *strips, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer;
    Volume *volume = context;
    for (const Strip *strip = &strips->current; strip->bytes > 0; volume->strips++) {
        memcpy((char *)volume->voxels[slice] + strip->offset, strip->voxels, (size_t)strip->bytes);
        if (!strips_advance(strips, error)) return false;
    }
    volume->deliveries[slice]++;
    return true;
}

static bool run_with(Sink sink, Error *error) {
    log_reset_warnings();
    const bool ok = pipeline_run(&(Work){plan, &(Span){0, ROWS}, 1, sink, false}, &resources, NULL, error);
    assert_int_equal(downloads_under_way, 0);
    return ok;
}

static bool run_into(Volume *volume, Error *error) {
    memset(volume, 0, sizeof *volume);
    return run_with((Sink){keep_slice, volume, strip_bytes}, error);
}

static void assert_gives_the_volume(void) {
    Error error;
    assert_accepted(run_into(&actual, &error), &error);
    for (int slice = 0; slice < ROWS; slice++) {
        assert_int_equal(actual.deliveries[slice], 1);
        assert_true(fabsf(actual.voxels[slice][WIDTH * WIDTH / 2 + WIDTH / 2]) > 0);
    }
    assert_memory_equal(actual.voxels, expected.voxels, sizeof actual.voxels);
}

static void write_scan(void) {
    static float pixels[VIEWS * ROWS * WIDTH];
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < COUNT_OF(pixels); i++) pixels[i] = (float)erand48(seed);
    const hid_t file = H5Fcreate("scan.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(3, (hsize_t[]){VIEWS, ROWS, WIDTH}, NULL);
    const hid_t views = H5Dcreate2(file, "views", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Dwrite(views, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pixels) >= 0);
    H5Dclose(views);
    H5Sclose(space);
    H5Fclose(file);
}

static void make_plan(Error *error) {
    static const Override keys[] = {
        {"input.path=scan.h5", "test", NULL},          {"input.data=/views", "test", NULL},
        {"input.values=line_integrals", "test", NULL}, {"input.angle_step_deg=30", "test", NULL},
        {"denoise.method=tv", "test", NULL},           {"denoise.tv_weight=0.01", "test", NULL},
        {"denoise.tv_iterations=2", "test", NULL}};
    assert_accepted(params_load(NULL, keys, COUNT_OF(keys), &settings, error), error);
    scan = scan_open(&settings.input, resources.pool, error);
    assert_accepted(scan != NULL, error);
    plan = plan_create(&settings, scan, resources.pool, error);
    assert_accepted(plan && plan_set_center(plan, &settings, 5.2, error), error);
}

/* The expected volume comes from one plain CPU worker; the crew is then replaced by two cards. */
static int set_up(void **state) {
    Error error;
    if (enter_scratch(state) != 0) return -1;
    log_set_level(LOG_QUIET);
    strip_bytes = 5 * LINE_BYTES;
    write_scan();
    resources.pool = pool_create(2, &error);
    make_plan(&error);
    crew_ask(&crew, &(CrewRequest){.backend = BACKEND_CPU, .local_count = 1});
    assert_accepted(crew_wait(&crew, &error) && run_into(&expected, &error), &error);
    crew_ask(&crew, &(CrewRequest){.backend = BACKEND_CPU, .devices = {.count = CARDS}, .local_count = 1});
    assert_accepted(crew_wait(&crew, &error), &error);

    simulated = *cpu_backend();
    simulated.on_host = false;
    simulated.free_bytes = free_bytes;
    simulated.allocate = allocate_on_card;
    simulated.release = release_on_card;
    simulated.pin = pin;
    simulated.unpin = unpin;
    simulated.upload = upload;
    simulated.download = download;
    simulated.await_downloads = await_downloads;
    simulated.wait = wait_for_fence;
    simulated.reconstruct = reconstruct;
    crew.backend = &simulated;
    for (int i = 0; i < CARDS; i++) {
        cards[i] = (Card){.device = crew.members[i].device, .claimed_free = 1 << 30, .really_free = 1 << 30};
        cards[i].device->backend = &simulated;
    }
    return 0;
}

static int tear_down(void **state) {
    crew_dismiss(&crew);
    plan_destroy(plan);
    scan_close(scan);
    pool_destroy(resources.pool);
    return leave_scratch(state);
}

static void a_fast_card_takes_over_from_a_slow_one(void **state) {
    (void)state;
    cards[0].slow = true;
    assert_gives_the_volume();
    assert_true(cards[1].slices_made > ROWS / 2 + 10);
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
        arena_free(&crew.members[i].memory);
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

/* As a resumed run does with the slices that it has already. */
static bool keep_odd_slices(void *context, int slice, Strips *strips, int64_t clipped, int writer, Error *error) {
    return slice % 2 == 0 || keep_slice(context, slice, strips, clipped, writer, error);
}

static void a_sink_may_leave_a_slice_unread(void **state) {
    (void)state;
    Error error;
    memset(&actual, 0, sizeof actual);
    assert_accepted(run_with((Sink){keep_odd_slices, &actual, strip_bytes}, &error), &error);
    for (int slice = 1; slice < ROWS; slice += 2)
        assert_memory_equal(actual.voxels[slice], expected.voxels[slice], sizeof actual.voxels[slice]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_fast_card_takes_over_from_a_slow_one, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_full_card_is_left_out_with_a_warning, set_up, tear_down),
        cmocka_unit_test_setup_teardown(no_usable_card_is_an_error, set_up, tear_down),
        cmocka_unit_test_setup_teardown(memory_that_is_not_there_after_all_gives_thinner_slabs, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_fault_at_any_moment_ends_the_run_with_its_message, set_up, tear_down),
        cmocka_unit_test_setup_teardown(strips_are_whole_lines_of_the_size_that_the_sink_asks_for, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_sink_may_leave_a_slice_unread, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
