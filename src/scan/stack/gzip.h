/* The content of a gzip file, read at any offset with little memory. Going forward inflates all that lies between. */
#pragma once

#include "scan/stack/input_file.h"

enum { GZIP_READER_BYTES = 256 << 10 }; /* the most that a reader holds */

/* Starts zeroed. */
typedef struct {
    int64_t content_bytes;
    bool verified; /* all of it has been inflated, and its checksums agree */
    struct Restart {
        struct z_stream_s *inflater; /* a copy, as it was there */
        int64_t stored_offset, content_offset;
    } * restarts; /* places from which inflating can go on */
    int restart_count, restart_capacity;
} GzipIndex;

typedef struct GzipReader GzipReader;

/* These take a file that is held. */
bool is_gzip(const InputFile *file);

/* Whether the file's last bytes, which count its content modulo 2^32, state that length, and the file could hold it. */
bool gzip_states_length(const InputFile *file, int64_t content_bytes);

/* A reader that fills the index as it goes. */
GzipReader *gzip_open_to_index(const InputFile *file, GzipIndex *index, Error *error) MUST_CHECK;

/* A reader for one thread. */
GzipReader *gzip_open(const InputFile *file, int descriptor, const GzipIndex *index, Error *error) MUST_CHECK;
void gzip_close(GzipReader *reader);
void gzip_index_release(GzipIndex *index);

/* Shortens `*bytes` where the content ends. */
bool gzip_read_some(GzipReader *reader, void *buffer, int64_t *bytes, int64_t offset, Error *error) MUST_CHECK;
bool gzip_read(GzipReader *reader, void *buffer, int64_t bytes, int64_t offset, Error *error) MUST_CHECK;

/* Unless the index is verified, inflates the rest, to check the checksum and the length. */
bool gzip_verify(GzipReader *reader, Error *error) MUST_CHECK;
