#include "analysis/geometry/pictures.h"

#include "analysis/lanes.h"

ALSO_FOR_AVX2 void picture_blur(const Opposites *shape, int passes, float *picture, float *scratch) {
    const int width = shape->width, last = shape->height - 1;
    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y <= last; y++) {
            const float *above = picture + (int64_t)max_int(y - 1, 0) * width, *line = picture + (int64_t)y * width,
                        *below = picture + (int64_t)min_int(y + 1, last) * width;
            for (int x = 0; x < width; x++) scratch[y * width + x] = (above[x] + 2 * line[x] + below[x]) / 4;
        }
        for (int y = 0; y <= last; y++) {
            const float *in = scratch + (int64_t)y * width;
            float *out = picture + (int64_t)y * width;
            for (int x = 1; x + 1 < width; x++) out[x] = (in[x - 1] + 2 * in[x] + in[x + 1]) / 4;
            out[0] = (3 * in[0] + in[1]) / 4;
            out[width - 1] = (3 * in[width - 1] + in[width - 2]) / 4;
        }
    }
}

bool pictures_bin(const Opposites *opposites, int count, int across, int down, Opposites *binned, Heap *heap,
                  Error *error) {
    *binned = (Opposites){.count = count,
                          .width = opposites->width / across,
                          .height = opposites->height / down,
                          .bin_width = opposites->bin_width * across,
                          .bin_height = opposites->bin_height * down,
                          .first_column = opposites->first_column,
                          .middle = opposites->middle - (down - 1) * opposites->bin_height / 2.0};
    const float share = 1.F / (float)(across * down);
    for (int i = 0; i < 2 * count; i++) {
        float *picture = heap_allocate(heap, (int64_t)binned->width * binned->height, sizeof *picture, error);
        if (!picture) return false;
        touch_sums(picture, (int64_t)binned->width * binned->height);
        binned->pictures[i / 2][i % 2] = picture;
        for (int y = 0; y < binned->height * down; y++) {
            const float *from = opposites->pictures[i / 2][i % 2] + (int64_t)y * opposites->width;
            float *line = picture + (int64_t)(y / down) * binned->width;
            for (int x = 0; x < binned->width; x++)
                for (int j = 0; j < across; j++) line[x] += share * *from++;
        }
    }
    return true;
}

void pictures_subtract_mean(Opposites *opposites) {
    const int count = 2 * opposites->count;
    for (int64_t bin = 0; bin < (int64_t)opposites->width * opposites->height; bin++) {
        float sum = 0;
        for (int i = 0; i < count; i++) sum += opposites->pictures[i / 2][i % 2][bin];
        for (int i = 0; i < count; i++) opposites->pictures[i / 2][i % 2][bin] -= sum / (float)count;
    }
}
