/* The output folder of one run: who owns it, what is done, and the slices, record and preview that go into it.
 * The calls come in this order: open, settled, publish, begin, has_slice and write_slice, finish, close. */
#ifndef RECON_VOLUME_OUTPUT_H
#define RECON_VOLUME_OUTPUT_H

#include "base/pool.h"
#include "base/strips.h"
#include "params/settings.h"

typedef struct Output Output;

typedef struct {
    const Settings *settings; /* as the user gave them; outlives the Output */
    const char *fingerprint;  /* of the scan */
    const char *side_files;   /* a digest of the contents of geometry.shifts and reconstruction.filter_file */
    bool sharded;             /* --shard was given */
    bool restart;
    bool dry_run; /* every check is made, and nothing is created, locked or removed */
    /* Scan.views_fingerprint. Other flats, darks or angles count as other parameters, which output.overwrite may
     * replace. */
    const char *views_fingerprint;
} OutputRequest;

/* Values that all shards and resumed runs must share. NAN where the run has no use for one. */
typedef struct {
    double center, range[2], tv_weight;
    BackendKind backend;
} Settled;

/* The whole volume, not one shard's part. Slice i is named by its row, first_row + i * row_step. */
typedef struct {
    int slices, height, width;
    int first_row, row_step;
    double voxel_size_um; /* in x and y; times row_step in z. NAN when unknown */
} VolumeShape;

typedef struct {
    const char *name;
    double seconds;
} StageSeconds;

typedef struct {
    const char *const *devices;
    int device_count;
    const StageSeconds *stages;
    int stage_count;
    double started; /* clock_seconds() at the start of the run */
} RunReport;

/* Refuses a folder that belongs to another run. Nothing is created or removed before output_publish(), so a run
 * that fails while planning leaves the folder as it was. */
Output *output_open(const OutputRequest *request, Error *error) MUST_CHECK;

/* True when an earlier process of this run has published its values. */
bool output_settled(const Output *output, Settled *settled);

/* Publishes `settled` and recon.ini, made from `resolved`. If another process was first, `settled` becomes its. */
bool output_publish(Output *output, Settled *settled, const Settings *resolved, Error *error) MUST_CHECK;

/* Locks slices first to end - 1 (perhaps none), finds those already whole, and checks the free space.
 * A dry run calls it without having published. */
bool output_begin(Output *output, const VolumeShape *shape, int first, int end, Pool *pool, Error *error) MUST_CHECK;
bool output_has_slice(const Output *output, int slice);

/* The size of strip that suits the format; 0 if it needs whole slices. */
int64_t output_strip_bytes(const Output *output);

/* [height][width] voxels of output.type, `clipped` of which lay outside the range. From many threads, in any order. */
bool output_write_slice(Output *output, int slice, Strips *strips, int64_t clipped, Error *error) MUST_CHECK;

/* After this process's slices are written. If no slice of the volume is missing, completes the volume, the preview
 * and the record, with the warnings of base/log.h and one for the clipped voxels. */
bool output_finish(Output *output, const RunReport *report, Pool *pool, Error *error) MUST_CHECK;

/* Releases the locks. Without output_finish(), whole slices stay for the next run and temporary files go. */
void output_close(Output *output);

#endif
