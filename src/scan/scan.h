/* An open scan, whatever its container and layout: "give me these rows of these frames". */
#ifndef RECON_SCAN_SCAN_H
#define RECON_SCAN_SCAN_H

#include <stdio.h>

#include "base/pool.h"
#include "params/settings.h"

/* What reads deliver, in the host's byte order. Every other stored type becomes float32. */
typedef enum { PIXEL_UINT8, PIXEL_UINT16, PIXEL_FLOAT32 } PixelType;

SHARED_INLINE int pixel_bytes(PixelType type) {
    return type == PIXEL_UINT8 ? 1 : type == PIXEL_UINT16 ? 2 : 4;
}

typedef enum { FRAMES_VIEWS, FRAMES_FLATS, FRAMES_DARKS, FRAME_KINDS } FrameKind;

typedef struct {
    int count;
    PixelType type;
    /* A read decodes whole groups of this many rows, from row 0: 1 for plain data, `rows` for frames that are
     * compressed whole. The caller then asks for tall bands. */
    int rows_decoded_together;
} FrameSet;

typedef struct ScanSources ScanSources;

typedef struct {
    int rows, columns;
    FrameSet frames[FRAME_KINDS]; /* all of them: input.views and input.exclude are the plan's business */
    double *angles;               /* radians, one per view, without geometry.angle_offset_deg */
    int *views_before_flat;       /* per flat, the views taken before it; flats with equal numbers form a series */
    Order order;                  /* never auto */
    Values values;                /* never auto */
    double pixel_size_um, energy_kev, propagation_distance_mm; /* as the scan states them, or NAN */
    /* Changes when the input does; the same on every node, and after the files are moved or copied. */
    char fingerprint[33];
    /* The same, of the views' stored pixels alone: other angles, flats or darks leave it as it is. */
    char views_fingerprint[33];
    int64_t scratch_bytes_per_thread; /* the most that one pool thread holds during a read */
    ScanSources *sources;
} Scan;

/* Recognises the layout, checks that all of it is there, and logs in one block what was found and assumed.
 * Faults of the input are STATUS_INPUT; a key that is needed or does not fit the scan is STATUS_USAGE. */
Scan *scan_open(const InputSettings *input, Pool *pool, Error *error) MUST_CHECK;
void scan_close(Scan *scan);

typedef struct {
    FrameKind kind;
    const int *frames; /* ascending, counted within the kind */
    int frame_count;
    const int *rows; /* ascending */
    int row_count;
    void *pixels; /* [frame_count][row_count][columns] of the set's type */
} ScanRead;

/* Reads on the pool's threads, decoding each chunk or strip once per call. Several threads may call it at once.
 * A view of counts or transmission that holds only zeros is STATUS_INPUT. */
bool scan_read(const Scan *scan, const ScanRead *read, Pool *pool, Error *error) MUST_CHECK;

/* --inspect: prints a commented parameter file for the scan. */
bool scan_inspect(const Settings *settings, Pool *pool, FILE *stream, Error *error) MUST_CHECK;

#endif
