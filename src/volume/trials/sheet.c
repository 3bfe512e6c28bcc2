#include "volume/trials/sheet.h"

#include <math.h>
#include <stdlib.h>

#include "volume/png_file.h"
#include "volume/trials/verdict.h"

enum { SHEET_SIDE = 4096, SMALLEST_TILE = 128, LARGEST_TILE = 512, LEAST_ENLARGED_CROP = 128, BEST_FRAME = 3 };

typedef struct {
    int columns, rows;
    int side, crop_side; /* in pixels of the sheet */
} Layout;

/* Two keys make a table, with the first across, unless that leaves no room for the tiles. */
static Layout lay_out(const Sweep *sweep) {
    const int across = sweep->keys[0].count, down = sweep->keys[1].count;
    const bool table = down > 1 && max_int(across, down) <= SHEET_SIDE / SMALLEST_TILE;
    const int columns = table ? across : (int)ceil(sqrt(sweep->count)), rows = divide_up(sweep->count, columns);
    const int side = clamp_int(SHEET_SIDE / max_int(columns, rows), SMALLEST_TILE, LARGEST_TILE);
    const int crop_side = (side - (MOST_CROPS - 1) * PICTURE_MARGIN) / MOST_CROPS;
    return (Layout){columns, rows, side, crop_side - crop_side % 2};
}

PictureSizes sheet_sizes(const Sweep *sweep) {
    const Layout layout = lay_out(sweep);
    return (PictureSizes){layout.side, layout.crop_side / (layout.crop_side >= LEAST_ENLARGED_CROP ? 2 : 1)};
}

/* As large as fits the square at (left, top). Returns the box that it took. */
static Panel draw_picture(Picture *sheet, const TrialPicture *picture, int left, int top, int side) {
    const Panel area = picture->area;
    const int longest = max_int(area.width, area.height);
    const Panel box = {left, top, scaled_length(area.width, longest, side), scaled_length(area.height, longest, side)};
    picture_draw(sheet, box, &picture->samples, picture->contrast);
    return box;
}

static void draw_tile(Picture *sheet, const Comparison *comparison, int index, Layout layout, Panel tile) {
    const Trial *trial = &comparison->trials[index];
    const int width = trial->slice.shape.width, height = trial->slice.shape.height;
    picture_label(sheet, tile.left, tile.top, tile.width, comparison->sweep->trials[index].name);
    const Panel box = draw_picture(sheet, &trial->pictures[OVERVIEW], tile.left, tile.top + LABEL_HEIGHT, layout.side);
    for (int crop = 1; crop < comparison->picture_count; crop++) {
        const Panel area = trial->pictures[crop].area;
        const Panel outline = {box.left + area.left * box.width / width, box.top + area.top * box.height / height,
                               scaled_length(area.width, width, box.width),
                               scaled_length(area.height, height, box.height)};
        picture_outline(sheet, outline, 1);
        draw_picture(sheet, &trial->pictures[crop], tile.left + (crop - 1) * (layout.crop_side + PICTURE_MARGIN),
                     box.top + layout.side + PICTURE_MARGIN, layout.crop_side);
    }
    char score[64];
    snprintf(score, sizeof score, "sharpness %s", verdict_score(trial).text);
    picture_label(sheet, tile.left, tile.top + tile.height - LABEL_HEIGHT, tile.width, score);
    const int out = BEST_FRAME + 2;
    const Panel frame = {tile.left - out, tile.top - out, tile.width + 2 * out, tile.height + 2 * out};
    if (trial->best) picture_outline(sheet, frame, BEST_FRAME);
}

bool sheet_save(const Comparison *comparison, const Folder *folder, Error *error) {
    const Layout layout = lay_out(comparison->sweep);
    const int crops = comparison->picture_count > 1 ? PICTURE_MARGIN + layout.crop_side : 0;
    const int height = LABEL_HEIGHT + layout.side + crops + LABEL_HEIGHT;
    const int across = layout.side + PICTURE_MARGIN, down = height + PICTURE_MARGIN;
    Picture sheet;
    if (!picture_create(&sheet, PICTURE_MARGIN + layout.columns * across, PICTURE_MARGIN + layout.rows * down, error))
        return false;
    for (int i = 0; i < comparison->sweep->count; i++) {
        const Panel tile = {PICTURE_MARGIN + i % layout.columns * across, PICTURE_MARGIN + i / layout.columns * down,
                            layout.side, height};
        draw_tile(&sheet, comparison, i, layout, tile);
    }
    const bool ok = png_file_save(&(PngFile){.picture = &sheet, .compressed = true}, folder, SHEET_NAME, error);
    free(sheet.pixels);
    return ok;
}
