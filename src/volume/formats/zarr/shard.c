#include "volume/formats/zarr/shard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/io.h"
#include "volume/store.h"
#include "volume/subfolders.h"

/* zstd's own tables and buffers take about half of this at ZARR_ZSTD_LEVEL. */
enum { ENCODER_BYTES = 1 << 20 };

typedef struct {
    int64_t offset, bytes;
} IndexEntry;

/* All that follows the chunks. No entry points at the note, so other readers pass it over. */
typedef struct {
    int64_t clipped;
    int32_t level, first_slice, row;
    uint32_t note_checksum;
    IndexEntry index[]; /* and then its checksum */
} Tail;

/* CRC-32C, a bit at a time: it only ever sees a few hundred bytes. */
static uint32_t crc32c(const void *data, size_t bytes) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes; i++) {
        crc ^= ((const uint8_t *)data)[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
    }
    return ~crc;
}

static int chunk_count(const ZarrImage *image, int level) {
    return chunks_across(&image->pyramid->levels[level]);
}

static int64_t chunk_bytes(const ZarrImage *image, int level) {
    return chunk_voxels(&image->pyramid->levels[level]) * voxel_bytes(image->type);
}

static int64_t most_stored_bytes(const ZarrImage *image, int level) {
    const int64_t plain = chunk_bytes(image, level);
    return image->compressed ? (int64_t)ZSTD_compressBound((size_t)plain) : plain;
}

static int64_t tail_bytes(int chunks) {
    return (int64_t)(sizeof(Tail) + (size_t)chunks * sizeof(IndexEntry) + sizeof(uint32_t));
}

FileName shard_name(const ZarrImage *image, ChunkRow row) {
    FileName name;
    snprintf(name.text, sizeof name.text, "%.200s/%d/c/%d/%d/0", image->name.text, row.level,
             row.block.first / image->pyramid->levels[0].chunk_depth, row.row);
    return name;
}

int64_t shard_most_bytes(const ZarrImage *image, int level) {
    return chunk_count(image, level) * most_stored_bytes(image, level) + tail_bytes(chunk_count(image, level));
}

int64_t shard_working_bytes(const ZarrImage *image) {
    int64_t most = 0;
    for (int level = 0; level < image->pyramid->level_count; level++)
        most = max_int64(most, most_stored_bytes(image, level));
    return image->compressed ? most + ENCODER_BYTES : 0;
}

/* Fills in all but the count and the chunks' sizes. */
static void complete_tail(Tail *tail, ChunkRow row, int chunks) {
    tail->level = row.level;
    tail->first_slice = row.block.first;
    tail->row = row.row;
    tail->note_checksum = crc32c(tail, offsetof(Tail, note_checksum));
    for (int i = 0; i < chunks; i++)
        tail->index[i].offset = i > 0 ? tail->index[i - 1].offset + tail->index[i - 1].bytes : 0;
    const uint32_t checksum = crc32c(tail->index, (size_t)chunks * sizeof(IndexEntry));
    memcpy(&tail->index[chunks], &checksum, sizeof checksum);
}

/* Turns strips of chunks into the pieces of the file: each chunk as it is stored, and then the tail. */
typedef struct {
    const ZarrImage *image;
    ChunkRow row;
    Strips *chunks;
    int next; /* the piece */
    Tail *tail;
    ZSTD_CCtx *zstd;
    void *packed;
} Encoder;

static bool compress_piece(const Encoder *encoder, Strip *piece, Error *error) {
    const size_t bytes =
        ZSTD_compressCCtx(encoder->zstd, encoder->packed, (size_t)most_stored_bytes(encoder->image, encoder->row.level),
                          piece->voxels, (size_t)piece->bytes, ZARR_ZSTD_LEVEL);
    if (ZSTD_isError(bytes))
        return FAIL(error, STATUS_FAILED, "cannot compress %s/%s: %s; free some memory, and run the command again",
                    encoder->image->folder->path, shard_name(encoder->image, encoder->row).text,
                    ZSTD_getErrorName(bytes));
    piece->voxels = encoder->packed;
    piece->bytes = (int64_t)bytes;
    return true;
}

static bool next_piece(void *source, Strip *piece, Error *error) {
    Encoder *encoder = source;
    const int number = encoder->next++, count = chunk_count(encoder->image, encoder->row.level);
    if (number == count) {
        complete_tail(encoder->tail, encoder->row, count);
        piece->voxels = encoder->tail;
        piece->bytes = tail_bytes(count);
    }
    if (number >= count) return true;
    const Strip *strip = &encoder->chunks->current;
    piece->bytes = chunk_bytes(encoder->image, encoder->row.level);
    const int64_t offset = number * piece->bytes;
    if (offset == strip->offset + strip->bytes && !strips_advance(encoder->chunks, error)) return false;
    piece->voxels = (const char *)strip->voxels + (offset - strip->offset);
    if (encoder->zstd && !compress_piece(encoder, piece, error)) return false;
    encoder->tail->index[number].bytes = piece->bytes;
    return true;
}

static bool start_encoder(Encoder *encoder, int64_t clipped, Error *error) {
    const ZarrImage *image = encoder->image;
    encoder->tail = allocate(tail_bytes(chunk_count(image, encoder->row.level)), 1, error);
    if (!encoder->tail) return false;
    encoder->tail->clipped = clipped;
    if (!image->compressed) return true;
    encoder->packed = allocate(most_stored_bytes(image, encoder->row.level), 1, error);
    encoder->zstd = ZSTD_createCCtx();
    return encoder->packed &&
           (encoder->zstd || FAIL(error, STATUS_FAILED, "not enough memory for zstd; lower run.host_memory"));
}

bool shard_write(const ZarrImage *image, ChunkRow row, Strips *chunks, int64_t clipped, Error *error) {
    Encoder encoder = {.image = image, .row = row, .chunks = chunks};
    Strips pieces = {.fetch = next_piece, .source = &encoder};
    const bool ok = start_encoder(&encoder, clipped, error) && strips_advance(&pieces, error) &&
                    subfolder_put(image->folder, shard_name(image, row).text, &pieces, error);
    ZSTD_freeCCtx(encoder.zstd);
    free(encoder.packed);
    free(encoder.tail);
    return ok;
}

typedef struct {
    FileName name;
    int file; /* -1 if it is absent */
    Tail *tail;
    bool sound;
} OpenShard;

/* Whether the tail is the one that recon would write after chunks of its sizes, and these fill the file. */
static bool is_sound(const ZarrImage *image, ChunkRow row, const Tail *tail, int64_t chunks_end, Tail *expected) {
    const int count = chunk_count(image, row.level);
    const int64_t most = most_stored_bytes(image, row.level), least = image->compressed ? 1 : most;
    expected->clipped = max_int64(tail->clipped, 0);
    for (int i = 0; i < count; i++) {
        expected->index[i].bytes = min_int64(max_int64(tail->index[i].bytes, least), most);
        chunks_end -= expected->index[i].bytes;
    }
    complete_tail(expected, row, count);
    return chunks_end == 0 && memcmp(tail, expected, (size_t)tail_bytes(count)) == 0;
}

/* Call close_shard() either way. */
static bool open_shard(const ZarrImage *image, ChunkRow row, OpenShard *shard, Error *error) {
    const Folder *folder = image->folder;
    *shard = (OpenShard){.name = shard_name(image, row), .file = -1};
    if (folder->handle < 0) return true;
    shard->file = openat(folder->handle, shard->name.text, O_RDONLY | O_CLOEXEC);
    if (shard->file < 0) return errno == ENOENT || FOLDER_FAIL(folder, "open", shard->name.text, error);
    struct stat status;
    if (fstat(shard->file, &status) != 0) return FOLDER_FAIL(folder, "read", shard->name.text, error);
    const int64_t bytes = tail_bytes(chunk_count(image, row.level)), chunks_end = status.st_size - bytes;
    if (chunks_end < 0) return true;
    shard->tail = allocate(bytes, 1, error);
    Tail *expected = shard->tail ? allocate(bytes, 1, error) : NULL;
    const bool ok = expected && (read_at(shard->file, shard->tail, bytes, chunks_end) ||
                                 FOLDER_FAIL(folder, "read", shard->name.text, error));
    shard->sound = ok && is_sound(image, row, shard->tail, chunks_end, expected);
    free(expected);
    return ok;
}

static void close_shard(OpenShard *shard) {
    if (shard->file >= 0) close(shard->file);
    free(shard->tail);
}

bool shard_check(const ZarrImage *image, ChunkRow row, int64_t *state, Error *error) {
    OpenShard shard;
    const bool ok = open_shard(image, row, &shard, error);
    *state = shard.sound ? shard.tail->clipped : shard.file < 0 ? SLICE_MISSING : SLICE_DAMAGED;
    close_shard(&shard);
    return ok;
}

static bool report_damage(const ZarrImage *image, const OpenShard *shard, Error *error) {
    return FAIL(error, STATUS_FAILED, "%s/%s is %s, and the command that made it writes it again", image->folder->path,
                shard->name.text, shard->file < 0 ? "missing" : "damaged; remove it");
}

static bool read_chunk(const ZarrImage *image, const OpenShard *shard, int column, void *voxels, Error *error) {
    const IndexEntry entry = shard->tail->index[column];
    const size_t bytes = (size_t)chunk_bytes(image, shard->tail->level);
    void *packed = image->compressed ? allocate(entry.bytes, 1, error) : NULL;
    if (image->compressed && !packed) return false;
    const bool ok = (read_at(shard->file, packed ? packed : voxels, entry.bytes, entry.offset) ||
                     FOLDER_FAIL(image->folder, "read", shard->name.text, error)) &&
                    (!packed || ZSTD_decompress(voxels, bytes, packed, (size_t)entry.bytes) == bytes ||
                     report_damage(image, shard, error));
    free(packed);
    return ok;
}

bool shard_read_chunk(const ZarrImage *image, ChunkRow row, int column, void *voxels, Error *error) {
    OpenShard shard;
    const bool ok = open_shard(image, row, &shard, error) && (shard.sound || report_damage(image, &shard, error)) &&
                    read_chunk(image, &shard, column, voxels, error);
    close_shard(&shard);
    return ok;
}
