#include "analysis/exposure/patches.h"

#include <math.h>

#include "analysis/lanes.h"
#include "base/order.h"
#include "operators/normalise.h"

enum { LEAST_PATCH_WIDTH = 4, PROBED_VIEWS = 9, LEAST_PILE = 12 };

static const float LEAST_TRANSMISSION = 1e-4F;

static int64_t first_pixel(const PixelGrid *grid, int frame, int row) {
    const int place = row * grid->block->count / grid->rows;
    return ((int64_t)frame * grid->block->count + place) * grid->input->scan->columns +
           grid->input->selection.first_column;
}

ALSO_FOR_AVX2 static void read_line(const PixelGrid *grid, const void *pixels, PixelType type, int frame, int row,
                                    float *restrict line) {
    const float sign = grid->input->scan->values == VALUES_LINE_INTEGRALS ? -1 : 1;
    const int64_t first = first_pixel(grid, frame, row);
    if (grid->column_step == 1) /* known to the compiler, which then loads whole vectors */
        pixels_to_floats(pixels, type, first, 1, grid->columns, line);
    else
        pixels_to_floats(pixels, type, first, grid->column_step, grid->columns, line);
    for (int column = 0; column < grid->columns; column++)
        line[column] = sign * unless_marker(line[column]) * grid->mask[row][column];
}

void view_line(const PixelGrid *grid, int view, int row, float *line) {
    read_line(grid, grid->block->views, grid->input->scan->frames[FRAMES_VIEWS].type, view, row, line);
}

void reference_line(const PixelGrid *grid, int reference, int row, float *line) {
    read_line(grid, grid->block->references, PIXEL_FLOAT32, reference, row, line);
}

static int probed_view(const PixelGrid *grid, int probe) {
    return probe * (grid->input->selection.views - 1) / (PROBED_VIEWS - 1);
}

/* A dead row, or a gap between a detector's modules, holds one marker throughout the scan. */
static bool is_marked_row(const PixelGrid *grid, int row) {
    float line[MOST_COLUMNS], marker = NAN;
    for (int probe = 0; probe < PROBED_VIEWS; probe++) {
        view_line(grid, probed_view(grid, probe), row, line);
        for (int column = 0; column < grid->columns; column++) {
            if (isnan(marker)) marker = line[column];
            if (!isnan(line[column]) && line[column] != marker) return false;
        }
    }
    return marker <= 0 || is_full_scale(marker);
}

static void drop_pixels_without_beam(PixelGrid *grid, int row) {
    float dark[MOST_COLUMNS], flat[MOST_COLUMNS];
    reference_line(grid, 0, row, dark);
    for (int series = 0; series < grid->input->references.series_count; series++) {
        reference_line(grid, 1 + series, row, flat);
        for (int column = 0; column < grid->columns; column++)
            grid->mask[row][column] = flat[column] - dark[column] > grid->input->references.least_beam ? 1 : NAN;
    }
}

static void drop_marked_rows(PixelGrid *grid) {
    bool marked[MOST_ROWS], all = true;
    for (int row = 0; row < grid->rows; row++) {
        marked[row] = is_marked_row(grid, row);
        all = all && marked[row];
    }
    for (int row = 0; row < grid->rows && !all; row++)
        for (int column = 0; marked[row] && column < grid->columns; column++) grid->mask[row][column] = NAN;
}

/* A usual view whose mean is above 2 is taken to be in units of its own. */
static float line_integral_unit(const PixelGrid *grid) {
    float line[MOST_COLUMNS], means[PROBED_VIEWS];
    for (int probe = 0; probe < PROBED_VIEWS; probe++) {
        double sum = 0;
        for (int row = 0; row < grid->rows; row++) {
            view_line(grid, probed_view(grid, probe), row, line);
            for (int column = 0; column < grid->columns; column++) sum += isnan(line[column]) ? 0 : fabsf(line[column]);
        }
        means[probe] = (float)(sum / grid->rows / grid->columns);
    }
    return max_float(1, select_median(means, PROBED_VIEWS) / 2);
}

/* Over the usable pixels of each patch. */
ALSO_FOR_AVX2 static void average_patches(const PixelGrid *grid, const float *line, float *means) {
    for (int i = 0, column = 0; i < grid->patches_per_row; i++) {
        const int end = (i + 1) * grid->columns / grid->patches_per_row;
        Lanes sums = {0}, counts = {0};
        for (; column + LANES <= end; column += LANES) {
            const LaneBits usable = LANES_AT(line + column) < INFINITY;
            sums += (Lanes)((LaneBits)LANES_AT(line + column) & usable);
            counts -= __builtin_convertvector(usable, Lanes);
        }
        float sum = lanes_total(&sums), count = lanes_total(&counts);
        for (; column < end; column++)
            if (!isnan(line[column])) sum += line[column], count++;
        means[i] = sum / count;
    }
}

static bool average_references(PixelGrid *grid, Heap *heap, Error *error) {
    const int count = reference_count(grid->input);
    float line[MOST_COLUMNS];
    grid->references = heap_allocate(heap, count, sizeof *grid->references, error);
    for (int reference = 0; grid->references && reference < count; reference++)
        for (int row = 0; row < grid->rows; row++) {
            reference_line(grid, reference, row, line);
            average_patches(grid, line, grid->references[reference][row]);
        }
    return grid->references != NULL;
}

bool pixel_grid_init(PixelGrid *grid, const Input *input, const RowBlock *block, Heap *heap, Error *error) {
    const int width = input->selection.width * input->selection.binning, step = divide_up(width, MOST_COLUMNS);
    *grid = (PixelGrid){.input = input,
                        .block = block,
                        .rows = min_int(block->count, MOST_ROWS),
                        .columns = width / step,
                        .column_step = step,
                        .patches_per_row = clamp_int(width / step / LEAST_PATCH_WIDTH, 1, MOST_PATCHES_PER_ROW),
                        .unit = 1};
    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0; column < grid->columns; column++) grid->mask[row][column] = 1;
        if (input->scan->values == VALUES_COUNTS) drop_pixels_without_beam(grid, row);
    }
    if (input->scan->values == VALUES_LINE_INTEGRALS)
        grid->unit = line_integral_unit(grid);
    else
        drop_marked_rows(grid);
    return input->scan->values != VALUES_COUNTS || average_references(grid, heap, error);
}

/* Behind slits, where the flat has under a tenth of its usual signal, a patch would be mostly noise. */
static float attenuation_of(const PixelGrid *grid, Patch patch) {
    if (grid->input->scan->values == VALUES_LINE_INTEGRALS) return -patch.value / grid->unit;
    const References *references = &grid->input->references;
    if (!(patch.beam > 100 * references->least_beam * references->flat_scale)) return NAN;
    return -logf(max_float((patch.value - patch.dark) / patch.beam, LEAST_TRANSMISSION));
}

void patches_of_line(const PixelGrid *grid, int view, int row, const float *line, Patch *patches) {
    float values[MOST_PATCHES_PER_ROW];
    average_patches(grid, line, values);
    for (int i = 0; i < grid->patches_per_row; i++) {
        patches[i] = (Patch){.value = values[i], .beam = 1};
        if (grid->references) {
            const FlatMix mix = grid->input->references.mix[view];
            const float flat = grid->references[1 + mix.series][row][i],
                        next = mix.fraction > 0 ? grid->references[2 + mix.series][row][i] : flat;
            patches[i].dark = grid->references[0][row][i];
            patches[i].beam =
                grid->input->references.flat_scale * (flat + mix.fraction * (next - flat) - patches[i].dark);
        }
        patches[i].attenuation = isnan(values[i]) ? NAN : attenuation_of(grid, patches[i]);
    }
}

/* Of the values below a limit. NAN is below none. */
static float largest_below(const float *values, int count, float limit) {
    float lanes[4 * LANES], largest = -INFINITY;
    for (int lane = 0; lane < COUNT_OF(lanes); lane++) lanes[lane] = -INFINITY;
    for (int first = 0; first < count; first += COUNT_OF(lanes))
        for (int lane = 0; lane < min_int(COUNT_OF(lanes), count - first); lane++)
            lanes[lane] = max_float(lanes[lane], values[first + lane] < limit ? values[first + lane] : -INFINITY);
    for (int lane = 0; lane < COUNT_OF(lanes); lane++) largest = max_float(largest, lanes[lane]);
    return largest;
}

/* In the tail of noise each value is rarer than the one below it, however coarse the steps between them are. */
ALSO_FOR_AVX2 Peak find_peak(const float *values, int count) {
    const float top = largest_below(values, count, INFINITY), second = largest_below(values, count, top);
    int at_top = 0, at_second = 0, usable = 0;
    for (int i = 0; i < count; i++) {
        usable += !isnan(values[i]);
        at_top += values[i] == top;
        at_second += values[i] == second;
    }
    const bool piled = at_top >= LEAST_PILE && at_top > 2 * at_second;
    return (Peak){.value = top, .share = piled ? (float)at_top / (float)usable : 0};
}

bool is_full_scale(float value) {
    for (int bits = 8; bits <= 32; bits++)
        for (int shift = 0; shift <= bits - 8; shift++)
            if (fabs(value - (ldexp(1, bits) - ldexp(1, shift))) <= 5e-6 * ldexp(1, bits)) return true;
    return false;
}

float quantile(float *values, int count, float share) {
    return select_rank(values, count, min_int((int)(share * (float)count), count - 1));
}

bool beam_is_corrected(const Input *input) {
    return input->settings->correction.beam == BEAM_BORDERS ||
           (input->scan->values == VALUES_COUNTS && input->references.flat_count == 0);
}
