/* EDF files: their headers, their index and the reads. The first byte says whether gzip wraps the rest, whether the
 * wrapped file is then damaged, and whether it is one of a series. */
#include <zlib.h>

#include "scan/formats/images/image_stack.h"
#include "scan/stack/read_plan.h"
#include "text_input.h"

enum { WRAPPED = 1, DAMAGED = 2, IN_SERIES = 4, MOST_BYTES = 1 << 16 };

static size_t wrap(const uint8_t *content, size_t size, uint8_t wrapped[2 * MOST_BYTES]) {
    z_stream deflater = {
        .next_in = (uint8_t *)content, .avail_in = (uInt)size, .next_out = wrapped, .avail_out = 2 * MOST_BYTES};
    require(deflateInit2(&deflater, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK &&
                deflate(&deflater, Z_FINISH) == Z_STREAM_END && deflateEnd(&deflater) == Z_OK,
            "the content is wrapped");
    return deflater.total_out;
}

static char folder[] = "/tmp/recon-fuzz-XXXXXX", link_path[64];

static void remove_link(void) {
    unlink(link_path);
    rmdir(folder);
}

/* Gzip is recognised only under EDF's extensions. */
static char *as_edf_file(const uint8_t *data, size_t size) {
    const char *file = as_file(data, size);
    if (link_path[0]) return link_path;
    require(mkdtemp(folder), "a folder is made");
    snprintf(link_path, sizeof link_path, "%s/input.edf", folder);
    require(symlink(file, link_path) == 0 && atexit(remove_link) == 0, "the input gets its name");
    return link_path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t wrapped[2 * MOST_BYTES];
    if (size < 2 || size > MOST_BYTES) return 0;
    const size_t count = data[0] & WRAPPED ? wrap(data + 1, size - 1, wrapped) : size - 1;
    if (data[0] & DAMAGED) wrapped[count - 1 - data[size - 1] % count] ^= data[0];
    char *path = as_edf_file(data[0] & WRAPPED ? wrapped : data + 1, count);
    const FileList files = {.paths = (char *[]){path, path}, .count = data[0] & IN_SERIES ? 2 : 1};
    Error error;
    Stack *stack = image_stack_open(path, &files, NULL, &error);
    require(!stack || (int64_t)stack->planes * stack->lines * stack->columns <= (int64_t)count * 2 * 1033,
            "no more pixels are claimed than the file could hold");
    bool ok = stack != NULL, blank = false;
    DecoderCache decoders = {.lock = PTHREAD_MUTEX_INITIALIZER};
    for (int plane = 0; ok && plane < min_int(stack->planes, 8); plane++)
        ok = stack_plane_is_blank(stack, plane, &decoders, &blank, &error);
    require(ok || !stack || strstr(stack->storage, "gzip"), "a plain file that opens is read");
    if (!ok) require_message(&error, STATUS_INPUT);
    decoder_cache_release(&decoders);
    stack_destroy(stack);
    return 0;
}
