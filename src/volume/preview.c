#include "volume/preview.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "volume/png_file.h"
#include "volume/slice_source.h"

/* Each sample of the cut along a column is a read of its own, so that cut has fewer. */
enum { SIDE = 512, COLUMN_CUT_SIDE = 256, LEAST_PANEL_WIDTH = 128 };

struct Preview {
    const Store *store;
    const VolumeShape *shape;
    Cuts cuts;
    bool *noted; /* per slice; for chunks, at the first of each block */
    bool complete;
};

/* In voxels, counting the rows between slices. */
static int longest_side(const VolumeShape *shape) {
    return max_int(max_int(shape->width, shape->height), shape->slices * shape->row_step);
}

/* A box of the cut's proportions, and at most one sample per voxel and per pixel. */
static bool plan_cut(Preview *preview, int cut, int width, int height, Error *error) {
    const VolumeShape *shape = preview->shape;
    const int tall = cut == CUT_SLICE ? height : height * shape->row_step;
    const int longest = longest_side(shape);
    const int side = cut == CUT_COLUMN ? COLUMN_CUT_SIDE : SIDE;
    const Panel *before = cut > 0 ? &preview->cuts.boxes[cut - 1] : NULL;
    preview->cuts.boxes[cut] =
        (Panel){PICTURE_MARGIN + (before ? before->left + max_int(before->width, LEAST_PANEL_WIDTH) : 0), LABEL_HEIGHT,
                scaled_length(width, longest, SIDE), scaled_length(tall, longest, SIDE)};
    Thumbnail *samples = &preview->cuts.samples[cut];
    samples->width = min_int(width, scaled_length(width, longest, side));
    samples->height = min_int(height, scaled_length(tall, longest, side));
    samples->values = allocate((int64_t)samples->width * samples->height, sizeof(float), error);
    return samples->values != NULL;
}

Preview *preview_create(const Store *store, Error *error) {
    Preview *preview = allocate(1, sizeof *preview, error);
    if (!preview) return NULL;
    const VolumeShape *shape = preview->shape = &store->volume.shape;
    preview->store = store;
    preview->cuts = (Cuts){.volume = &store->volume,
                           .places = {volume_row(shape, shape->slices / 2), shape->height / 2, shape->width / 2}};
    preview->noted = allocate(shape->slices, sizeof *preview->noted, error);
    if (preview->noted && plan_cut(preview, CUT_SLICE, shape->width, shape->height, error) &&
        plan_cut(preview, CUT_ROW, shape->width, shape->slices, error) &&
        plan_cut(preview, CUT_COLUMN, shape->height, shape->slices, error))
        return preview;
    preview_destroy(preview);
    return NULL;
}

void preview_destroy(Preview *preview) {
    if (!preview) return;
    for (int cut = 0; cut < CUT_COUNT; cut++) free(preview->cuts.samples[cut].values);
    free(preview->noted);
    free(preview);
}

/* The line of an upright cut that shows this slice, or NULL. */
static float *line_of(const Preview *preview, int cut, int slice) {
    const Thumbnail *samples = &preview->cuts.samples[cut];
    const int slices = preview->shape->slices, nearest = sample_position(slice, slices, samples->height);
    if (sample_position(nearest, samples->height, slices) != slice) return NULL;
    return samples->values + (int64_t)nearest * samples->width;
}

/* `count` samples of `length` voxels from (x, y) on, unless another strip has them. `scratch` holds a row, and serves
 * only a file. */
static bool take(const Preview *preview, SliceSource source, void *scratch, int x, int y, int length, float *values,
                 int count) {
    const VoxelType type = preview->store->volume.type;
    const int64_t size = voxel_bytes(type), offset = ((int64_t)y * preview->shape->width + x) * size;
    if (!source.strip.voxels && !slice_source_read(source, scratch, length * size, offset)) return false;
    const void *row = source.strip.voxels ? slice_source_find(source, offset) : scratch;
    if (row) sample_row(row, type, length, values, count);
    return true;
}

static bool take_slice(Preview *preview, int slice, SliceSource source, void *scratch) {
    const int width = preview->shape->width, height = preview->shape->height;
    const Thumbnail *flat = &preview->cuts.samples[CUT_SLICE];
    float *row = line_of(preview, CUT_ROW, slice), *column = line_of(preview, CUT_COLUMN, slice);
    const int column_samples = column ? preview->cuts.samples[CUT_COLUMN].width : 0;
    bool ok = !row || take(preview, source, scratch, 0, height / 2, width, row, preview->cuts.samples[CUT_ROW].width);
    for (int i = 0; ok && i < column_samples; i++)
        ok = take(preview, source, scratch, width / 2, sample_position(i, column_samples, height), 1, column + i, 1);
    for (int i = 0; ok && slice == preview->shape->slices / 2 && i < flat->height; i++)
        ok = take(preview, source, scratch, 0, sample_position(i, flat->height, height), width,
                  flat->values + (int64_t)i * flat->width, flat->width);
    return preview->noted[slice] = ok;
}

static bool span_has(Span span, int position) {
    return position >= span.first && position < span.end;
}

/* Those of `count` samples of `length` voxels that fall in `held`, whose voxels lie `step` apart from `first` on. */
static void take_held(VoxelType type, const char *first, int step, Span held, int length, float *values, int count) {
    for (int i = max_int(sample_position(held.first, length, count) - 1, 0); i < count; i++) {
        const int position = sample_position(i, count, length);
        if (position >= held.end) break;
        if (position >= held.first)
            sample_row(first + (int64_t)(position - held.first) * step * voxel_bytes(type), type, 1, values + i, 1);
    }
}

static bool shows_chunk(const Preview *preview, Box box) {
    const VolumeShape *shape = preview->shape;
    return span_has(box.slices, shape->slices / 2) || span_has(box.area.y, shape->height / 2) ||
           span_has(box.area.x, shape->width / 2);
}

/* A chunk of level 0. */
static void take_chunk(Preview *preview, Box box, const char *voxels) {
    const VoxelType type = preview->store->volume.type;
    const PyramidLevel *level = &preview->store->layout.pyramid.levels[0];
    const Thumbnail *samples = preview->cuts.samples, *flat = &samples[CUT_SLICE];
    const int width = level->width, height = level->height;
    const Span x = box.area.x, y = box.area.y;
    const int64_t voxel = voxel_bytes(type), line = level->chunk_width * voxel;
    for (int slice = box.slices.first; slice < box.slices.end; slice++, voxels += level->chunk_height * line) {
        float *row = line_of(preview, CUT_ROW, slice), *column = line_of(preview, CUT_COLUMN, slice);
        if (row && span_has(y, height / 2))
            take_held(type, voxels + (height / 2 - y.first) * line, 1, x, width, row, samples[CUT_ROW].width);
        if (column && span_has(x, width / 2))
            take_held(type, voxels + (width / 2 - x.first) * voxel, level->chunk_width, y, height, column,
                      samples[CUT_COLUMN].width);
        for (int i = 0; slice == level->slices / 2 && i < flat->height; i++) {
            const int position = sample_position(i, flat->height, height);
            if (span_has(y, position))
                take_held(type, voxels + (position - y.first) * line, 1, x, width,
                          flat->values + (int64_t)i * flat->width, flat->width);
        }
    }
}

static int64_t chunk_bytes(const Store *store) {
    return chunk_voxels(&store->layout.pyramid.levels[0]) * voxel_bytes(store->volume.type);
}

static void note_chunks(Preview *preview, ChunkRow row, Strip strip) {
    const Store *store = preview->store;
    for (int64_t at = 0; row.level == 0 && at < strip.bytes; at += chunk_bytes(store)) {
        const Box box = pyramid_chunk_box(&store->layout.pyramid, row, (int)((strip.offset + at) / chunk_bytes(store)));
        if (shows_chunk(preview, box)) take_chunk(preview, box, (const char *)strip.voxels + at);
    }
    /* A block is written whole, or the run fails. */
    if (row.level == 0 && row.row == 0) preview->noted[row.block.first] = true;
}

static void note_slices(Preview *preview, Span block, Strip strip) {
    const int64_t slice_bytes = volume_slice_bytes(&preview->store->volume);
    for (int slice = block.first; slice < block.end && strip.offset + strip.bytes > 0; slice++) {
        if (strip.offset < slice_bytes) take_slice(preview, slice, (SliceSource){.strip = strip}, NULL);
        strip.offset -= slice_bytes; /* it now counts from the next slice */
    }
}

void preview_note(Preview *preview, ChunkRow row, Strip strip) {
    if (store_has_chunks(preview->store))
        note_chunks(preview, row, strip);
    else
        note_slices(preview, row.block, strip);
}

/* The items are the rows of chunks of level 0, block by block. */
static bool read_back_chunks(void *context, int item, int thread, Error *error) {
    (void)thread;
    Preview *preview = context;
    const Store *store = preview->store;
    const Pyramid *pyramid = &store->layout.pyramid;
    const int rows = chunks_down(&pyramid->levels[0]);
    const ChunkRow row = pyramid_row(pyramid, pyramid_block(pyramid, item / rows * store->layout.depth), item % rows);
    if (preview->noted[row.block.first]) return true;
    void *voxels = allocate(chunk_bytes(store), 1, error);
    bool ok = voxels != NULL;
    for (int column = 0; ok && column < chunks_across(&pyramid->levels[0]); column++) {
        const Box box = pyramid_chunk_box(pyramid, row, column);
        if (!shows_chunk(preview, box)) continue;
        ok = store->format->methods->read_chunk(store, row, column, voxels, error);
        if (ok) take_chunk(preview, box, voxels);
    }
    free(voxels);
    return ok;
}

static bool read_back(void *context, int slice, int thread, Error *error) {
    (void)thread;
    Preview *preview = context;
    const Store *store = preview->store;
    const bool shown =
        slice == preview->shape->slices / 2 || line_of(preview, CUT_ROW, slice) || line_of(preview, CUT_COLUMN, slice);
    if (!shown || preview->noted[slice]) return true;
    const SlicePlace place = store->format->methods->locate(store, slice);
    const int file = openat(store->folder->handle, place.name.text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return FOLDER_FAIL(store->folder, "open", place.name.text, error);
    posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
    void *scratch = allocate(preview->shape->width, sizeof(float), error);
    const bool ok = scratch && (take_slice(preview, slice, (SliceSource){{0}, file, place.offset}, scratch) ||
                                FOLDER_FAIL(store->folder, "read", place.name.text, error));
    free(scratch);
    close(file);
    return ok;
}

static void draw(const Cuts *cuts, Picture *picture) {
    const Volume *volume = cuts->volume;
    const char *const titles[CUT_COUNT] = {slice_noun(volume->content),
                                           volume->content == CONTENT_SINOGRAMS ? "view" : "row", "column"};
    char text[128];
    for (int cut = 0; cut < CUT_COUNT; cut++) {
        const Panel box = cuts->boxes[cut];
        snprintf(text, sizeof text, "%s %d", titles[cut], cuts->places[cut]);
        picture_label(picture, box.left, 0, max_int(box.width, LEAST_PANEL_WIDTH), text);
        picture_draw(picture, box, &cuts->samples[cut], cuts->contrast);
    }
    snprintf(text, sizeof text, "black %.3g, white %.3g (%s)", stored_value(volume, cuts->contrast.low),
             stored_value(volume, cuts->contrast.high), volume_units_name(volume->units));
    picture_label(picture, PICTURE_MARGIN, picture->height - LABEL_HEIGHT, picture->width - PICTURE_MARGIN, text);
}

bool preview_complete(Preview *preview, Pool *pool, Error *error) {
    const BlockLayout *layout = &preview->store->layout;
    const int slices = preview->shape->slices;
    const bool chunks = store_has_chunks(preview->store);
    const int items = chunks ? divide_up(slices, layout->depth) * chunks_down(&layout->pyramid.levels[0]) : slices;
    preview->complete =
        preview->complete || (pool_run(pool, items, chunks ? read_back_chunks : read_back, preview, error) &&
                              contrast_find(preview->cuts.samples, CUT_COUNT, &preview->cuts.contrast, error));
    return preview->complete;
}

bool preview_save(Preview *preview, Pool *pool, Error *error) {
    Cuts *cuts = &preview->cuts;
    const Panel last = cuts->boxes[CUT_COUNT - 1];
    Picture picture;
    if (!preview_complete(preview, pool, error) ||
        !picture_create(&picture, last.left + max_int(last.width, LEAST_PANEL_WIDTH) + PICTURE_MARGIN,
                        max_int(cuts->boxes[CUT_SLICE].height, last.height) + 2 * LABEL_HEIGHT, error))
        return false;
    draw(cuts, &picture);
    /* Magnified voxels make runs, which shrink well. Else compressing takes longer than all the rest of the report. */
    const PngFile file = {.picture = &picture, .compressed = longest_side(preview->shape) < SIDE};
    const bool ok = png_file_save(&file, preview->store->folder, PREVIEW_NAME, error);
    free(picture.pixels);
    return ok;
}

const Cuts *preview_cuts(const Preview *preview) {
    return &preview->cuts;
}
