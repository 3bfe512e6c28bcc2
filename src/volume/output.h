/* The output folder of one run: who owns it, what is done, and the slices, record and preview that go into it.
 * The calls come in this order: open, published_values, publish, begin, has_slice and write, finish, close. */
#pragma once

#include "base/pool.h"
#include "base/span.h"
#include "base/strips.h"
#include "volume/request.h"
#include "volume/volume.h"

typedef struct Output Output;

/* Refuses a folder that belongs to another run. Nothing is created or removed before output_publish(), so a run
 * that fails while planning leaves the folder as it was. */
Output *output_open(const OutputRequest *request, Error *error) MUST_CHECK;

/* True when an earlier process of this run has published its values. */
bool output_published_values(const Output *output, AutoValues *values);

/* Publishes `values` and recon.ini, made from `resolved`. If another process was first, `values` becomes its. */
bool output_publish(Output *output, AutoValues *values, const Settings *resolved, Error *error) MUST_CHECK;

/* Locks slices first to end - 1 (perhaps none), finds those already whole, and checks the free space.
 * A dry run calls it without having published. */
bool output_begin(Output *output, const VolumeShape *shape, int first, int end, Pool *pool, Error *error) MUST_CHECK;
bool output_has_slice(const Output *output, int slice);

/* The format takes blocks of this many slices, counted from slice 0. `first` and `end` above must not cut one. */
int output_depth(const Output *output);

/* The size of strip that suits the format; 0 if it needs whole blocks. */
int64_t output_strip_bytes(const Output *output);

/* One block of [slice][y][x] voxels, `clipped` of which lay outside the range. From many threads, in any order. */
bool output_write(Output *output, Span slices, Strips *strips, int64_t clipped, Error *error) MUST_CHECK;

/* After this process's slices are written. If no slice of the volume is missing, completes the volume, the preview
 * and the record, with the warnings of base/log.h and one for the clipped voxels. */
bool output_finish(Output *output, const RunReport *report, Pool *pool, Error *error) MUST_CHECK;

/* Releases the locks. Without output_finish(), whole slices stay for the next run and temporary files go. */
void output_close(Output *output);
