#include "scan/calibration.h"

#include <math.h>

#include "base/log.h"
#include "scan/sources.h"

enum { TASK_PIXELS = 1 << 18 };

/* An output states its spacing in z as a whole number of voxel widths. */
static void set_voxel_size(Scan *scan, double width, double depth) {
    if (!(width > 0 && width <= 1e6)) return;
    scan->pixel_size_um = width;
    if (!(depth > 0)) return;
    const double step = round(depth / width);
    if (fabs(depth - step * width) < 1e-4 * depth && step * scan->rows < MAX_ROWS)
        scan->origin.row_step = (int)step;
    else
        log_warning("the slices of %s lie %g um apart, but the output will state %g um, the width of their voxels",
                    views_of(scan)->stack->name, depth, width);
}

void scan_calibrate(Scan *scan, const Calibration *calibration) {
    FrameSet *views = &scan->frames[FRAMES_VIEWS];
    const double *range = calibration->range;
    set_voxel_size(scan, calibration->width_um, calibration->depth_um);
    scan->origin.per_cm = calibration->per_cm;
    if (views->type == PIXEL_FLOAT32 || !(range[0] < range[1])) return;
    scan->origin.level_zero = range[0];
    scan->origin.level_step = (range[1] - range[0]) / (views->type == PIXEL_UINT8 ? UINT8_MAX : UINT16_MAX);
    views->type = PIXEL_FLOAT32;
}

typedef struct {
    double zero, step;
    float *pixels;
    int64_t count;
} Levels;

static bool restore_part(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    const Levels levels = *(const Levels *)context;
    const int64_t first = (int64_t)item * TASK_PIXELS, end = min_int64(first + TASK_PIXELS, levels.count);
    for (int64_t i = first; i < end; i++) levels.pixels[i] = (float)(levels.zero + levels.pixels[i] * levels.step);
    return true;
}

bool scan_restore_values(const Scan *scan, void *pixels, int64_t count, Pool *pool, Error *error) {
    Levels levels = {scan->origin.level_zero, scan->origin.level_step, pixels, count};
    return levels.step == 0 ||
           pool_run(pool, (int)(round_up_int64(count, TASK_PIXELS) / TASK_PIXELS), restore_part, &levels, error);
}
