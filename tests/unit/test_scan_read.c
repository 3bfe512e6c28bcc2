/* scan_read() on seeded random storage and selections, from several threads at once; and files that change under it. */
#include "scratch_files.h"

#include <fcntl.h>
#include <hdf5.h>
#include <math.h>
#include <pthread.h>

#include "base/log.h"
#include "params/params.h"
#include "scan/open.h"
#include "scan/read.h"
#include "scan/stack/number_type.h"

enum { MOST = 24, TRIALS = 150, READERS = 3, READS = 6 };

static Settings settings;

static float pixel_at(int plane, int line, int column) {
    return (float)(1 + (plane * MOST + line) * MOST + column);
}

static void write_stack(const hsize_t shape[3], hid_t type, hid_t creation) {
    float *pixels = malloc(shape[0] * shape[1] * shape[2] * sizeof *pixels), *next = pixels;
    assert_non_null(pixels);
    for (int plane = 0; plane < (int)shape[0]; plane++)
        for (int line = 0; line < (int)shape[1]; line++)
            for (int column = 0; column < (int)shape[2]; column++) *next++ = pixel_at(plane, line, column);
    const hid_t file = H5Fcreate("scan.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT),
                space = H5Screate_simple(3, shape, NULL);
    const hid_t dataset = H5Dcreate2(file, "frames", type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pixels) >= 0);
    H5Dclose(dataset);
    H5Sclose(space);
    H5Fclose(file);
    free(pixels);
}

static void write_random_stack(unsigned short seed[3]) {
    const hid_t types[] = {H5T_STD_U16LE, H5T_STD_U16BE, H5T_STD_I32BE, H5T_STD_U64LE, H5T_IEEE_F32LE, H5T_IEEE_F64BE};
    hsize_t shape[3], chunk[3];
    for (int axis = 0; axis < 3; axis++) {
        shape[axis] = (hsize_t)random_below(seed, MOST) + 1;
        chunk[axis] = random_below(seed, 3) ? (hsize_t)random_below(seed, (int)shape[axis]) + 1 : shape[axis];
    }
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const int form = random_below(seed, 5);
    if (form > 0) H5Pset_chunk(creation, 3, chunk);
    if (form == 2 || form == 3) H5Pset_deflate(creation, 1);
    if (form == 3) H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
    if (form == 4) H5Pset_nbit(creation); /* decoded by the library, under its lock */
    write_stack(shape, types[random_below(seed, COUNT_OF(types))], creation);
    H5Pclose(creation);
}

static Scan *open_stack(Order order, Pool *pool) {
    params_defaults(&settings);
    snprintf(settings.input.path, MAX_PATH_BYTES, "scan.h5");
    snprintf(settings.input.data, MAX_PATH_BYTES, "/frames");
    settings.input.order = order;
    settings.input.values = VALUES_TRANSMISSION;
    settings.input.angle_step_deg = 1;
    Error error;
    Scan *scan = scan_open(&settings.input, pool, &error);
    assert_accepted(scan != NULL, &error);
    return scan;
}

static int random_subset(unsigned short seed[3], int size, int *indices) {
    const int odds = 1 + random_below(seed, 8);
    int count = 0;
    for (int i = 0; i < size; i++)
        if (odds == 1 || random_below(seed, odds) > 0) indices[count++] = i;
    return count;
}

typedef struct {
    const Scan *scan;
    Pool *pool;
    unsigned short seed[3];
    int faults;
} Reader;

static int count_faults(const Scan *scan, const ScanRead *read) {
    int faults = 0, at = 0;
    for (int f = 0; f < read->frame_count; f++)
        for (int r = 0; r < read->row_count; r++)
            for (int column = 0; column < scan->columns; column++, at++) {
                const int frame = read->frames[f], row = read->rows[r];
                const float value = scan->frames[FRAMES_VIEWS].type == PIXEL_UINT16
                                        ? (float)((uint16_t *)read->pixels)[at]
                                        : ((float *)read->pixels)[at];
                faults += value != (scan->order == ORDER_SINOGRAMS ? pixel_at(row, frame, column)
                                                                   : pixel_at(frame, row, column));
            }
    return faults;
}

static void *read_at_random(void *argument) {
    Reader *reader = argument;
    const Scan *scan = reader->scan;
    for (int i = 0; i < READS; i++) {
        int frames[MOST], rows[MOST];
        ScanRead read = {.kind = FRAMES_VIEWS, .frames = frames, .rows = rows};
        read.frame_count = random_subset(reader->seed, scan->frames[FRAMES_VIEWS].count, frames);
        read.row_count = random_subset(reader->seed, scan->rows, rows);
        Error error;
        read.pixels = allocate(max_int(read.frame_count * read.row_count * scan->columns, 1),
                               (size_t)pixel_bytes(scan->frames[FRAMES_VIEWS].type), &error);
        reader->faults += scan_read(scan, &read, reader->pool, &error) ? count_faults(scan, &read) : 1;
        free(read.pixels);
    }
    return NULL;
}

static void random_reads_give_the_stored_pixels(void **state) {
    (void)state;
    unsigned short seed[3] = {3, 1, 4};
    Error error;
    Pool *pools[] = {pool_create(3, &error), pool_create(2, &error)};
    for (int trial = 0; trial < TRIALS; trial++) {
        write_random_stack(seed);
        Scan *scan = open_stack(trial % 2 ? ORDER_SINOGRAMS : ORDER_PROJECTIONS, pools[0]);
        Reader readers[READERS];
        pthread_t threads[READERS];
        for (int i = 0; i < READERS; i++) {
            readers[i] = (Reader){scan, pools[i % 2], {(unsigned short)trial, (unsigned short)i, 1}, 0};
            assert_int_equal(pthread_create(&threads[i], NULL, read_at_random, &readers[i]), 0);
        }
        for (int i = 0; i < READERS; i++) pthread_join(threads[i], NULL);
        for (int i = 0; i < READERS; i++) assert_int_equal(readers[i].faults, 0);
        scan_close(scan);
    }
    pool_destroy(pools[0]);
    pool_destroy(pools[1]);
}

/* Such a read is copied in vectors. The odd width and the gaps start its stretches at every alignment, and the last
 * stretch of a frame is longer than the scratch buffer. */
static void a_large_read_gives_the_stored_pixels(void **state) {
    (void)state;
    enum { FRAMES = 9, ROWS = 600, COLUMNS = 1001, GAPS = 40 };
    const hid_t types[] = {H5T_STD_U16LE, H5T_STD_U16BE, H5T_IEEE_F32LE, H5T_STD_I32LE};
    int frames[FRAMES], rows[ROWS];
    ScanRead read = {.kind = FRAMES_VIEWS, .frames = frames, .rows = rows};
    for (int frame = 0; frame < FRAMES; frame++) frames[read.frame_count++] = frame;
    for (int row = 0; row < ROWS; row += row < 2 * GAPS ? 2 : 1) rows[read.row_count++] = row;
    Error error;
    Pool *pool = pool_create(3, &error);
    for (int i = 0; i < 2 * COUNT_OF(types); i++) {
        const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
        if (i % 2) H5Pset_chunk(creation, 3, (hsize_t[]){1, ROWS, COLUMNS});
        write_stack((hsize_t[]){FRAMES, ROWS, COLUMNS}, types[i / 2], creation);
        H5Pclose(creation);
        Scan *scan = open_stack(ORDER_PROJECTIONS, pool);
        read.pixels = allocate((int64_t)FRAMES * read.row_count * COLUMNS,
                               (size_t)pixel_bytes(scan->frames[FRAMES_VIEWS].type), &error);
        assert_accepted(scan_read(scan, &read, pool, &error), &error);
        assert_int_equal(count_faults(scan, &read), 0);
        free(read.pixels);
        scan_close(scan);
    }
    pool_destroy(pool);
}

static void set_time(long nanoseconds) {
    const struct timespec time = {.tv_sec = 1000000000, .tv_nsec = nanoseconds};
    assert_int_equal(utimensat(AT_FDCWD, "scan.h5", (struct timespec[]){time, time}, 0), 0);
}

/* Contiguous, in chunks, or for the library to decode. */
static void write_in_form(int form) {
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (form > 0) H5Pset_chunk(creation, 3, (hsize_t[]){1, MOST, MOST});
    if (form == 2) H5Pset_nbit(creation);
    write_stack((hsize_t[]){MOST, MOST, MOST}, H5T_IEEE_F32LE, creation);
    H5Pclose(creation);
    set_time(0);
}

static void a_file_cut_short_or_written_after_opening_fails_the_read(void **state) {
    (void)state;
    Error error;
    Pool *pool = pool_create(2, &error);
    for (int trial = 0; trial < 6; trial++) {
        write_in_form(trial / 2);
        Scan *scan = open_stack(ORDER_PROJECTIONS, pool);
        assert_accepted(scan_check_unchanged(scan, &error), &error);
        if (trial % 2)
            write_stack((hsize_t[]){MOST, MOST, MOST}, H5T_IEEE_F32BE, H5P_DEFAULT);
        else
            assert_int_equal(truncate("scan.h5", 9000), 0);
        float pixels[MOST];
        const ScanRead read = {FRAMES_VIEWS, (int[]){MOST - 1}, 1, (int[]){0}, 1, pixels};
        assert_refused(scan_read(scan, &read, pool, &error), &error, STATUS_INPUT, "scan.h5 changed");
        assert_refused(scan_check_unchanged(scan, &error), &error, STATUS_INPUT, "scan.h5 changed");
        scan_close(scan);
    }
    pool_destroy(pool);
}

static void the_write_stamp_follows_the_time_and_not_the_place(void **state) {
    (void)state;
    Error error;
    Pool *pool = pool_create(1, &error);
    for (int form = 0; form < 3; form++) {
        write_in_form(form);
        Scan *first = open_stack(ORDER_PROJECTIONS, pool);
        assert_int_equal(rename("scan.h5", "moved.h5"), 0);
        assert_accepted(scan_check_unchanged(first, &error), &error);
        write_in_form(form);
        Scan *copy = open_stack(ORDER_PROJECTIONS, pool);
        set_time(500000000);
        Scan *later = open_stack(ORDER_PROJECTIONS, pool);
        assert_string_equal(first->write_stamp, copy->write_stamp);
        assert_string_not_equal(copy->write_stamp, later->write_stamp);
        assert_string_equal(copy->fingerprint, later->fingerprint);
        scan_close(first);
        scan_close(copy);
        scan_close(later);
    }
    pool_destroy(pool);
}

static void samples_keep_their_sign_and_size(void **state) {
    (void)state;
    const bool big = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__; /* `swapped` for the big-endian bytes below */
    const struct {
        NumberType sample;
        uint8_t bytes[8];
        float value;
    } cases[] = {
        {{NUMBER_SIGNED, 1, big, false}, {0xfe}, -2},         {{NUMBER_UNSIGNED, 1, big, false}, {0xfe}, 254},
        {{NUMBER_SIGNED, 2, big, false}, {0x80, 1}, -32767},  {{NUMBER_UNSIGNED, 2, big, false}, {0x80, 1}, 32769},
        {{NUMBER_SIGNED, 4, big, false}, {0x80}, -0x1p31F},   {{NUMBER_UNSIGNED, 4, big, false}, {0x80}, 0x1p31F},
        {{NUMBER_SIGNED, 8, big, false}, {0x80}, -0x1p63F},   {{NUMBER_UNSIGNED, 8, big, false}, {0x80}, 0x1p63F},
        {{NUMBER_FLOAT, 2, big, false}, {0xc1, 0}, -2.5F},    {{NUMBER_FLOAT, 2, big, false}, {0, 3}, 0x3p-24F},
        {{NUMBER_FLOAT, 2, big, false}, {0x7c, 0}, INFINITY}, {{NUMBER_FLOAT, 8, big, false}, {0xbf, 0xf8}, -1.5F},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        float value = NAN;
        convert_to_pixels(cases[i].sample, cases[i].bytes, 1, PIXEL_FLOAT32, &value);
        assert_true(value == cases[i].value);
    }
}

int main(void) {
    log_set_level(LOG_QUIET);
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_reads_give_the_stored_pixels),
                                       cmocka_unit_test(a_large_read_gives_the_stored_pixels),
                                       cmocka_unit_test(a_file_cut_short_or_written_after_opening_fails_the_read),
                                       cmocka_unit_test(the_write_stamp_follows_the_time_and_not_the_place),
                                       cmocka_unit_test(samples_keep_their_sign_and_size)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
