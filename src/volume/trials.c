#include "volume/trials.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "volume/formats/tiff.h"
#include "volume/inputs.h"
#include "volume/picture.h"

#define SHEET_NAME "contact_sheet.png"

enum { SHEET_SIDE = 4096, SMALLEST_TILE = 128, LARGEST_TILE = 512 };

struct Trials {
    Folder folder;
    Units units;
    int added;
    int columns, tile_side;
    Picture sheet;
};

static bool is_trial_file(const char *name, const void *context) {
    (void)context;
    return name_ends_with(name, ".tif") || name_ends_with(name, PARTIAL_ENDING) || strcmp(name, SHEET_NAME) == 0;
}

/* Where a tile's label starts; its picture is below. */
static Panel tile_box(const Trials *trials, int column, int row) {
    const int side = trials->tile_side;
    return (Panel){PICTURE_MARGIN + column * (side + PICTURE_MARGIN), row * (side + LABEL_HEIGHT + PICTURE_MARGIN),
                   side, side};
}

Trials *trials_open(const Settings *settings, int count, Error *error) {
    Trials *trials = allocate(1, sizeof *trials, error);
    if (!trials) return NULL;
    trials->folder = (Folder){.handle = -1, .sync = settings->output.sync};
    trials->units = settings->output.units;
    trials->columns = (int)ceil(sqrt(max_int(count, 1)));
    trials->tile_side = clamp_int(SHEET_SIDE / trials->columns, SMALLEST_TILE, LARGEST_TILE);
    const Panel beyond = tile_box(trials, trials->columns, divide_up(count, trials->columns));
    if (path_format(trials->folder.path, error, "%s_try", settings->output.path) &&
        folder_open(&trials->folder, error) && folder_check_writable(&trials->folder, error) &&
        inputs_check_apart(settings, &trials->folder, is_trial_file, NULL, NULL, error) &&
        picture_create(&trials->sheet, beyond.left, beyond.top, error))
        return trials;
    trials_close(trials);
    return NULL;
}

/* Each tile has its own contrast, since the swept key may change the scale of the values. */
static bool draw_tile(Trials *trials, const char *name, const Volume *volume, const void *voxels, Error *error) {
    const int width = volume->shape.width, height = volume->shape.height, longest = max_int(width, height);
    const Panel tile = tile_box(trials, trials->added % trials->columns, trials->added / trials->columns);
    const Panel box = {tile.left, tile.top + LABEL_HEIGHT, scaled_length(width, longest, tile.width),
                       scaled_length(height, longest, tile.height)};
    const Thumbnail samples = {box.width, box.height, allocate((int64_t)box.width * box.height, sizeof(float), error)};
    if (!samples.values) return false;
    const int64_t row_bytes = (int64_t)width * voxel_bytes(volume->type);
    for (int y = 0; y < box.height; y++)
        sample_row((const char *)voxels + sample_position(y, box.height, height) * row_bytes, volume->type, width,
                   samples.values + (int64_t)y * box.width, box.width);
    Contrast contrast;
    const bool ok = contrast_find(&samples, 1, &contrast, error);
    if (ok) picture_draw(&trials->sheet, box, &samples, contrast);
    picture_label(&trials->sheet, tile.left, tile.top, tile.width, name);
    free(samples.values);
    return ok;
}

bool trials_add(Trials *trials, const char *name, const VolumeShape *shape, VoxelType type, const void *voxels,
                Error *error) {
    Folder *folder = &trials->folder;
    if (trials->added == 0 &&
        !(folder_create(folder, error) && folder_remove_matching(folder, is_trial_file, NULL, error)))
        return false;
    const Volume volume = {.type = type, .shape = *shape, .units = trials->units, .range = {NAN, NAN}};
    TiffHeader header;
    tiff_slice_header(&volume, -1, &header);
    FileName file;
    snprintf(file.text, sizeof file.text, "%.256s.tif", name);
    if (!folder_put_both(folder, file.text, (Bytes){&header, sizeof header},
                         (Bytes){(void *)voxels, volume_slice_bytes(&volume)}, error) ||
        !draw_tile(trials, name, &volume, voxels, error))
        return false;
    trials->added++;
    return true;
}

bool trials_finish(Trials *trials, Error *error) {
    return trials->added == 0 || picture_save(&trials->sheet, &trials->folder, SHEET_NAME, error);
}

void trials_close(Trials *trials) {
    if (!trials) return;
    folder_close(&trials->folder);
    free(trials->sheet.pixels);
    free(trials);
}
