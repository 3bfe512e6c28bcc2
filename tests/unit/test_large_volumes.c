/* Offsets past 32 bits, read back by libtiff and HDF5. Sparse files keep this cheap. */
#include <fcntl.h>
#include <hdf5.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/io.h"
#include "volume/formats/formats.h"
#include "volume/formats/tiff.h"

/* More than 2^32 voxels in all. */
enum { SLICES = 4100, SIDE = 1025, LAST = SLICES - 1 };

typedef struct {
    Folder folder;
    uint8_t written[SIDE * SIDE], found[SIDE * SIDE];
} Fixture;

static int set_up(void **state) {
    Error error;
    Fixture *fixture = *state = calloc(1, sizeof *fixture);
    if (!fixture) return 1;
    for (int i = 0; i < SIDE * SIDE; i++) fixture->written[i] = (uint8_t)(i % 251 + 1);
    snprintf(fixture->folder.path, MAX_PATH_BYTES, "%s/recon-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return !mkdtemp(fixture->folder.path) || !folder_open(&fixture->folder, &error);
}

static bool is_file(const char *name, const void *context) {
    (void)context;
    return name[0] != '.';
}

static int tear_down(void **state) {
    Error error;
    Fixture *fixture = *state;
    const bool ok = folder_remove_matching(&fixture->folder, is_file, NULL, &error) && rmdir(fixture->folder.path) == 0;
    folder_close(&fixture->folder);
    free(fixture);
    return !ok;
}

/* Writes the last slice alone, checks that the store finds just that one, and gives the files their final names. */
static void write_last_slice(const Fixture *fixture, OutputFormat format, const char *name, char *path) {
    const Volume volume = {.type = VOXEL_UINT8, .shape = {SLICES, SIDE, SIDE, 0, 1, NAN}, .range = {0, 1}};
    Error error;
    Store store;
    Pool *pool = pool_create(2, &error);
    assert_true(store_open(&store, volume_format(format), &fixture->folder, &volume, &error));
    assert_true(store.format->methods->prepare(&store, 0, SLICES, &error));
    Strips whole = strips_of_whole(fixture->written, sizeof fixture->written);
    assert_true(store.format->methods->write(&store, (Span){LAST, LAST + 1}, &whole, 7, &error));
    assert_true(store_check(&store, 0, SLICES, pool, &error));
    assert_int_equal(store_count(&store, 0, SLICES, SLICE_MISSING), SLICES - 1);
    assert_int_equal(store.states[LAST], 7);
    assert_true(store.format->methods->seal(&store, &error));
    assert_true(path_format(path, &error, "%s/%s", fixture->folder.path, name));
    store_close(&store);
    pool_destroy(pool);
}

static void test_raw(void **state) {
    Fixture *fixture = *state;
    char path[MAX_PATH_BYTES];
    write_last_slice(fixture, FORMAT_RAW, "volume.vol", path);
    const int file = open(path, O_RDONLY);
    assert_true(read_at(file, fixture->found, sizeof fixture->found, (int64_t)LAST * SIDE * SIDE));
    close(file);
    assert_memory_equal(fixture->found, fixture->written, sizeof fixture->found);
}

static void test_tiff_stack(void **state) {
    Fixture *fixture = *state;
    char path[MAX_PATH_BYTES];
    write_last_slice(fixture, FORMAT_TIFF_STACK, "volume.tif", path);
    TIFF *tiff = TIFFOpen(path, "rm");
    assert_non_null(tiff);
    int pages = 1;
    while (!TIFFLastDirectory(tiff) && TIFFReadDirectory(tiff)) pages++;
    assert_int_equal(pages, SLICES);
    for (int y = 0; y < SIDE; y++)
        assert_int_equal(TIFFReadScanline(tiff, fixture->found + (size_t)y * SIDE, (uint32_t)y, 0), 1);
    TIFFClose(tiff);
    assert_memory_equal(fixture->found, fixture->written, sizeof fixture->found);
}

static void check_hdf5(Fixture *fixture, OutputFormat format) {
    char path[MAX_PATH_BYTES];
    write_last_slice(fixture, format, "volume.h5", path);
    const hsize_t start[3] = {LAST, 0, 0}, count[3] = {1, SIDE, SIDE};
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT),
                data = H5Dopen2(file, "/entry/data/data", H5P_DEFAULT);
    const hid_t stored = H5Dget_space(data), memory = H5Screate_simple(3, count, NULL);
    assert_true(H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL) >= 0);
    assert_true(H5Dread(data, H5T_NATIVE_UINT8, memory, stored, H5P_DEFAULT, fixture->found) >= 0);
    H5Sclose(memory);
    H5Sclose(stored);
    H5Dclose(data);
    H5Fclose(file);
    assert_memory_equal(fixture->found, fixture->written, sizeof fixture->found);
}

static void test_hdf5(void **state) {
    check_hdf5(*state, FORMAT_HDF5);
}

static void test_hdf5_parts(void **state) {
    check_hdf5(*state, FORMAT_HDF5_PARTS);
}

static void test_a_slice_of_four_gibibytes_is_bigtiff(void **state) {
    enum { WIDE = 1 << 15 };
    const Fixture *fixture = *state;
    const Volume volume = {.type = VOXEL_FLOAT32, .shape = {1, WIDE, WIDE, 0, 1, 0.65}, .range = {NAN, NAN}};
    Error error;
    TiffHeader header;
    char path[MAX_PATH_BYTES];
    tiff_slice_header(&volume, 0, &header);
    assert_true(folder_put(&fixture->folder, "slice.tif", (Bytes){&header, sizeof header}, &error));
    assert_true(path_format(path, &error, "%s/slice.tif", fixture->folder.path));
    assert_int_equal(truncate(path, TIFF_HEADER_BYTES + volume_slice_bytes(&volume)), 0);
    TIFF *tiff = TIFFOpen(path, "rmc");
    assert_non_null(tiff);
    float resolution = 0;
    assert_true(TIFFIsBigTIFF(tiff) && TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &resolution));
    assert_true(fabs(resolution * 0.65 - 1) < 1e-6);
    assert_int_equal(TIFFGetStrileOffset(tiff, 0), TIFF_HEADER_BYTES);
    assert_int_equal(TIFFGetStrileByteCount(tiff, 0), (uint64_t)1 << 32);
    TIFFClose(tiff);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_raw, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_tiff_stack, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_hdf5, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_hdf5_parts, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_slice_of_four_gibibytes_is_bigtiff, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
