#include "scan/stack/gzip.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/growing.h"
#include "base/io.h"
#include "base/stop.h"

enum {
    BUFFER_BYTES = 64 << 10,
    LEAST_RESTART_SPACING = 4 << 20, /* in stored bytes; a restart point takes 40 KiB */
    MOST_RESTARTS = 512,
    LARGEST_RATIO = 1032, /* of deflate */
};

struct GzipReader {
    const InputFile *file;
    int descriptor;
    const GzipIndex *index;
    GzipIndex *filled; /* the same index, or NULL */
    z_stream inflater;
    int64_t stored_end;               /* of what has been read from the file */
    int64_t window_start, window_end; /* the content that `window` holds */
    bool between_members, ended;      /* gzip files may be joined end to end */
    uint8_t stored[BUFFER_BYTES], window[BUFFER_BYTES];
};

bool is_gzip(const InputFile *file) {
    uint8_t start[2];
    return read_at(file->descriptor, start, sizeof start, 0) && start[0] == 0x1f && start[1] == 0x8b;
}

bool gzip_states_length(const InputFile *file, int64_t content_bytes) {
    uint32_t stated = 0;
    return content_bytes / LARGEST_RATIO <= file->size && read_at(file->descriptor, &stated, 4, file->size - 4) &&
           le32toh(stated) == (uint32_t)content_bytes;
}

static bool refuse(const GzipReader *reader, int result, Error *error) {
    if (result == Z_MEM_ERROR) return FAIL(error, STATUS_FAILED, "not enough memory for a decompressor");
    if (result == Z_BUF_ERROR)
        return FAIL(error, STATUS_INPUT, "%s is truncated: its gzip data end early" DAMAGE_REMEDY, reader->file->path);
    return FAIL(error, STATUS_INPUT,
                "%s is damaged: its gzip data do not decode, or their checksum is wrong" DAMAGE_REMEDY,
                reader->file->path);
}

/* Goes to a restart point, or with none to the start of the file. */
static bool restart_at(GzipReader *reader, const struct Restart *restart, Error *error) {
    inflateEnd(&reader->inflater);
    reader->inflater = (z_stream){0};
    const int result =
        restart ? inflateCopy(&reader->inflater, restart->inflater) : inflateInit2(&reader->inflater, 16 + MAX_WBITS);
    reader->inflater.avail_in = 0;
    reader->stored_end = restart ? restart->stored_offset : 0;
    reader->window_start = reader->window_end = restart ? restart->content_offset : 0;
    reader->between_members = reader->ended = false;
    return result == Z_OK || refuse(reader, result, error);
}

static bool note_restart(GzipReader *reader, Error *error) {
    GzipIndex *index = reader->filled;
    const int64_t offset = reader->stored_end - reader->inflater.avail_in;
    const int64_t last = index->restart_count ? index->restarts[index->restart_count - 1].stored_offset : 0;
    if (reader->between_members || offset - last < max_int64(LEAST_RESTART_SPACING, reader->file->size / MOST_RESTARTS))
        return true;
    if (!MAKE_ROOM(index->restarts, index->restart_count, index->restart_capacity, error)) return false;
    z_stream *copy = allocate(1, sizeof *copy, error);
    if (!copy) return false;
    index->restarts[index->restart_count++] = (struct Restart){copy, offset, reader->window_end};
    const int result = inflateCopy(copy, &reader->inflater);
    return result == Z_OK || refuse(reader, result, error);
}

/* Replaces the window by the content that follows it. */
static bool advance(GzipReader *reader, Error *error) {
    z_stream *inflater = &reader->inflater;
    if (inflater->avail_in == 0) {
        const int64_t bytes = min_int64(BUFFER_BYTES, reader->file->size - reader->stored_end);
        if (!input_file_read(reader->file, reader->descriptor, reader->stored, bytes, reader->stored_end, error))
            return false;
        reader->stored_end += bytes;
        inflater->next_in = reader->stored;
        inflater->avail_in = (uInt)bytes;
    }
    if (reader->between_members) {
        /* Tapes pad a file with zeros. */
        for (; inflater->avail_in > 0 && *inflater->next_in == 0; inflater->avail_in--) inflater->next_in++;
        reader->ended = inflater->avail_in == 0 && reader->stored_end == reader->file->size;
        if (inflater->avail_in == 0) return true;
        inflateReset(inflater);
    }
    inflater->next_out = reader->window;
    inflater->avail_out = BUFFER_BYTES;
    const int result = inflate(inflater, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) return refuse(reader, result, error);
    reader->between_members = result == Z_STREAM_END;
    reader->window_start = reader->window_end;
    reader->window_end += BUFFER_BYTES - inflater->avail_out;
    return keep_running(error) && (!reader->filled || note_restart(reader, error));
}

/* Brings `offset` into the window, unless the content ends before it. */
static bool seek(GzipReader *reader, int64_t offset, Error *error) {
    if (offset >= reader->window_start && offset < reader->window_end) return true;
    const struct Restart *nearest = NULL;
    for (int i = 0; i < reader->index->restart_count && reader->index->restarts[i].content_offset <= offset; i++)
        nearest = &reader->index->restarts[i];
    const bool jump = offset < reader->window_start || (nearest && nearest->content_offset > reader->window_end);
    bool ok = !jump || restart_at(reader, nearest, error);
    while (ok && !reader->ended && offset >= reader->window_end) ok = advance(reader, error);
    if (ok && reader->ended && reader->filled) {
        reader->filled->content_bytes = reader->window_end;
        reader->filled->verified = true;
    }
    return ok;
}

GzipReader *gzip_open(const InputFile *file, int descriptor, const GzipIndex *index, Error *error) {
    GzipReader *reader = allocate(1, sizeof *reader, error);
    if (!reader) return NULL;
    reader->file = file;
    reader->descriptor = descriptor;
    reader->index = index;
    if (restart_at(reader, NULL, error)) return reader;
    gzip_close(reader);
    return NULL;
}

GzipReader *gzip_open_to_index(const InputFile *file, GzipIndex *index, Error *error) {
    GzipReader *reader = gzip_open(file, file->descriptor, index, error);
    if (reader) reader->filled = index;
    return reader;
}

void gzip_close(GzipReader *reader) {
    if (reader) inflateEnd(&reader->inflater);
    free(reader);
}

void gzip_index_release(GzipIndex *index) {
    for (int i = 0; i < index->restart_count; i++) {
        inflateEnd(index->restarts[i].inflater);
        free(index->restarts[i].inflater);
    }
    free(index->restarts);
}

bool gzip_read_some(GzipReader *reader, void *buffer, int64_t *bytes, int64_t offset, Error *error) {
    for (int64_t done = 0, count = 0; done < *bytes; done += count) {
        if (!seek(reader, offset + done, error)) return false;
        count = min_int64(*bytes - done, reader->window_end - offset - done);
        if (count <= 0) {
            *bytes = done;
            break;
        }
        memcpy((uint8_t *)buffer + done, reader->window + (offset + done - reader->window_start), (size_t)count);
    }
    return true;
}

bool gzip_read(GzipReader *reader, void *buffer, int64_t bytes, int64_t offset, Error *error) {
    int64_t found = bytes;
    if (!gzip_read_some(reader, buffer, &found, offset, error)) return false;
    return found == bytes ||
           FAIL(error, STATUS_INPUT,
                "%s is truncated: it unpacks to %lld bytes, but its pixels reach byte %lld" DAMAGE_REMEDY,
                reader->file->path, (long long)reader->window_end, (long long)(offset + bytes));
}

bool gzip_verify(GzipReader *reader, Error *error) {
    const int64_t stated = reader->index->content_bytes;
    if (reader->index->verified) return true;
    if (!seek(reader, stated, error)) return false;
    return (reader->ended && reader->window_end == stated) ||
           FAIL(error, STATUS_INPUT,
                "%s does not unpack to the %lld bytes that its end states; if it is several gzip files joined, unpack "
                "it",
                reader->file->path, (long long)stated);
}
