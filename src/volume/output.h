/* The output folder of one run: who owns it, what is done, and the slices, record and preview that go into it.
 * Calls in order: open, published_values, publish, begin, has_slice, count_pixels and write, finish, close. */
#pragma once

#include "base/strips.h"
#include "volume/counts.h"
#include "volume/request.h"
#include "volume/store.h"

typedef struct Output Output;

/* Refuses a folder that belongs to another run. Nothing is created or removed before output_publish(), so a run
 * that fails while planning leaves the folder as it was. */
Output *output_open(const OutputRequest *request, Error *error) MUST_CHECK;

/* True when an earlier process of this run has published its values. */
bool output_published_values(const Output *output, AutoValues *values);

/* Takes the published shifts, if there are any. */
void output_published_shifts(const Output *output, ViewShifts *shifts);

/* True when output_publish() will remove an earlier result. The caller first makes those checks that it alone can. */
bool output_will_replace(const Output *output);

/* Publishes `values` in the record and in recon.ini. If another process was first, `values` becomes its. */
bool output_publish(Output *output, AutoValues *values, const RunIntent *intent, Error *error) MUST_CHECK;

/* Locks the slices (perhaps none), finds those already whole, and checks the free space. A dry run ends here. */
bool output_begin(Output *output, const VolumeShape *shape, Span slices, Error *error) MUST_CHECK;
bool output_has_slice(const Output *output, int slice);
int64_t output_bytes_per_slice(const Output *output); /* on the disk, at most */

/* How the format takes a volume of this shape. `slices` above must not cut a block. */
BlockLayout output_layout(const Output *output, const VolumeShape *shape);

/* Before a block is written. */
bool output_count_pixels(Output *output, Span slices, PixelCounts counts, Error *error) MUST_CHECK;

/* One block of [slice][y][x] voxels, `clipped` of which lay outside the range. From many threads, in any order. */
bool output_write(Output *output, Span slices, Strips *strips, int64_t clipped, Error *error) MUST_CHECK;

/* The same for a layout with a pyramid: one row of a block's chunks, with the whole block's count. */
bool output_write_chunks(Output *output, ChunkRow row, Strips *strips, int64_t clipped, Error *error) MUST_CHECK;

/* After this process's slices are written. If no slice of the volume is missing, completes the volume, the preview,
 * the report and the record. From then on finding_at() also gives the findings that other processes stored. */
bool output_finish(Output *output, const RunReport *report, Error *error) MUST_CHECK;
bool output_is_complete(const Output *output);
bool output_has_report(const Output *output); /* recon's own, of the complete volume */

/* Releases the locks. Without output_finish(), whole slices stay for the next run and temporary files go. */
void output_close(Output *output);
