/* recon-bench: what the machine can do without reconstructing anything.
 *
 *   recon-bench copy THREADS SCAN FOLDER SLICES SLICE_BYTES SYNC   reads the file, and writes files of the slices' size
 *   recon-bench decode THREADS SCAN                                reads every view through the scan reader
 *   recon-bench encode THREADS FILE BYTES                          prints the seconds that zstd takes for so many bytes
 *   recon-bench device                                             prints GB/s: within the card, to it, and from it */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "backend/arena.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/order.h"
#include "base/pages.h"
#include "params/params.h"
#include "scan/open.h"
#include "scan/read.h"
#include "volume/formats/zarr/shard.h"

typedef struct {
    int input;
    int64_t input_bytes, slices, slice_bytes, stride;
    const char *folder;
    bool sync;
    char *buffers;
} FileCopy;

static bool copy_slice(void *context, int slice, int thread, Error *error) {
    const FileCopy *copy = context;
    char *buffer = copy->buffers + thread * copy->stride, path[MAX_PATH_BYTES];
    const int64_t first = copy->input_bytes * slice / copy->slices,
                  end = copy->input_bytes * (slice + 1) / copy->slices;
    if (!path_format(path, error, "%s/%05d", copy->folder, slice)) return false;
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
    const bool ok = file >= 0 && read_at(copy->input, buffer, end - first, first) &&
                    write_at(file, buffer, copy->slice_bytes, 0) && (!copy->sync || fsync(file) == 0) &&
                    close(file) == 0;
    return ok || FAIL(error, STATUS_FAILED, "%s: %s", path, io_failure());
}

static bool copy_files(char **words, Pool *pool, Error *error) {
    FileCopy copy = {.input = open(words[0], O_RDONLY),
                     .folder = words[1],
                     .slices = strtol(words[2], NULL, 10),
                     .slice_bytes = strtol(words[3], NULL, 10),
                     .sync = strcmp(words[4], "yes") == 0};
    if (copy.input < 0 || copy.slices < 1) return FAIL(error, STATUS_INPUT, "%s: %s", words[0], io_failure());
    copy.input_bytes = lseek(copy.input, 0, SEEK_END);
    copy.stride = (max_int64(copy.slice_bytes, copy.input_bytes / copy.slices) / 4096 + 1) * 4096;
    copy.buffers = pages_allocate(copy.stride * pool_size(pool), error);
    const bool ok = copy.buffers && pool_run(pool, (int)copy.slices, copy_slice, &copy, error);
    pages_release(copy.buffers, copy.stride * pool_size(pool));
    return ok;
}

static bool decode_views(const Scan *scan, Pool *pool, Error *error) {
    const FrameSet *views = &scan->frames[FRAMES_VIEWS];
    const int at_once = 8 * pool_size(pool), most = max_int(views->count, scan->rows);
    const int64_t bytes = (int64_t)at_once * scan->rows * scan->columns * pixel_bytes(views->type);
    int *numbers = allocate(most, sizeof *numbers, error);
    void *pixels = pages_allocate(bytes, error);
    bool ok = numbers && pixels;
    for (int i = 0; ok && i < most; i++) numbers[i] = i;
    for (int first = 0; ok && first < views->count; first += at_once)
        ok = scan_read(scan,
                       &(ScanRead){FRAMES_VIEWS, numbers + first, min_int(at_once, views->count - first), numbers,
                                   scan->rows, pixels},
                       pool, error);
    pages_release(pixels, bytes);
    free(numbers);
    return ok;
}

static bool decode(const char *path, Pool *pool, Error *error) {
    static Settings settings;
    params_defaults(&settings);
    Scan *scan = path_format(settings.input.path, error, "%s", path) ? scan_open(&settings.input, pool, error) : NULL;
    const bool ok = scan && decode_views(scan, pool, error);
    if (scan) scan_close(scan);
    return ok;
}

/* A piece is as large as a Zarr chunk of float32. */
enum { PIECE_BYTES = 512 << 10, PACKED_BYTES = ZSTD_COMPRESSBOUND(PIECE_BYTES), PIECES_PER_ITEM = 32 };

typedef struct {
    char *sample, *packed;
    int64_t sample_pieces;
} Encoding;

static bool encode_pieces(void *context, int item, int thread, Error *error) {
    const Encoding *encoding = context;
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    bool ok = zstd != NULL;
    for (int64_t piece = (int64_t)item * PIECES_PER_ITEM; ok && piece < (item + 1LL) * PIECES_PER_ITEM; piece++)
        ok = !ZSTD_isError(ZSTD_compressCCtx(zstd, encoding->packed + (int64_t)thread * PACKED_BYTES, PACKED_BYTES,
                                             encoding->sample + piece % encoding->sample_pieces * PIECE_BYTES,
                                             PIECE_BYTES, ZARR_ZSTD_LEVEL));
    ZSTD_freeCCtx(zstd);
    return ok || FAIL(error, STATUS_FAILED, "zstd failed");
}

/* Goes round and round the file's bytes, in memory. */
static bool encode(const char *path, int64_t bytes, Pool *pool, Error *error) {
    const int file = open(path, O_RDONLY);
    Encoding encoding = {.sample_pieces = file < 0 ? 0 : lseek(file, 0, SEEK_END) / PIECE_BYTES};
    if (encoding.sample_pieces < 1) return FAIL(error, STATUS_INPUT, "%s is missing or too short", path);
    encoding.sample = allocate(encoding.sample_pieces, PIECE_BYTES, error);
    encoding.packed = allocate(pool_size(pool), PACKED_BYTES, error);
    bool ok = encoding.sample && encoding.packed &&
              (read_at(file, encoding.sample, encoding.sample_pieces * PIECE_BYTES, 0) ||
               FAIL(error, STATUS_INPUT, "%s: %s", path, io_failure()));
    const double started = clock_seconds();
    ok = ok && pool_run(pool, (int)(bytes / PIECE_BYTES / PIECES_PER_ITEM), encode_pieces, &encoding, error);
    if (ok) printf("%.3f\n", clock_seconds() - started);
    free(encoding.sample);
    free(encoding.packed);
    close(file);
    return ok;
}

static bool print_rate(Device *device, void *to, const void *from, int64_t bytes, Error *error) {
    float seconds[5];
    for (int i = 0; i < COUNT_OF(seconds); i++) {
        const double started = clock_seconds();
        if (!device->backend->transfer(device, to, from, bytes, error)) return false;
        seconds[i] = (float)(clock_seconds() - started);
    }
    printf("%.1f\n", 1e-9 * (double)bytes / select_median(seconds, COUNT_OF(seconds)));
    return true;
}

static bool measure_device(Pool *pool, Error *error) {
    const int64_t bytes = 2048 * MEBIBYTE;
    if (!cuda_backend()) return FAIL(error, STATUS_FAILED, "built without CUDA");
    Device *device = cuda_backend()->open(0, error);
    if (!device) return false;
    device->pool = pool;
    Arena card = {.device = device}, host = {.device = device, .staging = true};
    void *first = arena_zeros(&card, bytes), *second = arena_take(&card, bytes), *pinned = arena_take(&host, bytes);
    arena_pin(&host);
    const bool ok = arena_end(&card, error) && arena_end(&host, error) &&
                    print_rate(device, second, first, bytes, error) &&
                    print_rate(device, first, pinned, bytes, error) && print_rate(device, pinned, first, bytes, error);
    arena_free(&host);
    arena_free(&card);
    device->backend->close(device);
    return ok;
}

static bool measure(int count, char **words, Pool *pool, Error *error) {
    if (count == 8 && strcmp(words[1], "copy") == 0) return copy_files(words + 3, pool, error);
    if (count == 4 && strcmp(words[1], "decode") == 0) return decode(words[3], pool, error);
    if (count == 5 && strcmp(words[1], "encode") == 0) return encode(words[3], strtol(words[4], NULL, 10), pool, error);
    if (count == 2 && strcmp(words[1], "device") == 0) return measure_device(pool, error);
    return FAIL(error, STATUS_USAGE, "the usage is at the top of tests/bench/limits.c");
}

int main(int argc, char **argv) {
    Error error;
    Pool *pool = pool_create(argc > 2 ? max_int((int)strtol(argv[2], NULL, 10), 1) : 2, &error);
    const bool ok = pool && measure(argc, argv, pool, &error);
    if (!ok) log_error(&error);
    pool_destroy(pool);
    return ok ? 0 : (int)error.status;
}
