/* Reads any rows of any frames of an open scan, flipped as input.flip asks. */
#pragma once

#include "base/pool.h"
#include "scan/scan.h"

typedef struct {
    FrameKind kind;
    const int *frames; /* ascending, counted within the kind */
    int frame_count;
    const int *rows; /* ascending */
    int row_count;
    void *pixels; /* [frame_count][row_count][columns] of the set's type */
} ScanRead;

/* Reads on the pool's threads, decoding each chunk or strip once per call. Several threads may call it at once.
 * A view that was never written is STATUS_INPUT. */
bool scan_read(const Scan *scan, const ScanRead *read, Pool *pool, Error *error) MUST_CHECK;

/* Whether that plane of the views' stack holds only zeros or the fill value, as it does where nothing was written.
 * The second fails if so. */
bool scan_plane_is_blank(const Scan *scan, int plane, bool *blank, Error *error) MUST_CHECK;
bool scan_check_signal(const Scan *scan, int plane, Error *error) MUST_CHECK;

/* Fails with STATUS_INPUT if a file was changed since the scan was opened. From any thread, and cheap enough to precede
 * the writing of every slice: of a long series it looks at a few files each time, in turn. That lets no mixed slice
 * through, since scan_read() checks each file after reading from it. */
bool scan_check_unchanged(const Scan *scan, Error *error) MUST_CHECK;
