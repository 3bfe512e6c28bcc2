/* A cylinder that spans all rows, holding a stack of cells. Each cell has the same balls, turned by the golden
 * angle against the cell below, so that no mirror or turn maps the phantom onto itself. */
#include <math.h>
#include <string.h>

#include "sample.h"

enum { RAYS_PER_PIXEL = 4 };

/* Lengths in units of the field's radius, attenuation in units of the body's. No ball leaves its cell or the body. */
static const Ball BODY = {0.05, -0.03, 0, 0.82, 1};
static const Ball CELL[] = {
    {0.34, 0.18, 0.06, 0.26, 1.0},   {-0.30, -0.28, -0.04, 0.21, -0.6}, {-0.20, 0.40, 0.00, 0.13, 2.0},
    {0.22, -0.48, 0.02, 0.08, -1.0}, {-0.58, 0.08, 0.01, 0.04, 3.0},    {-0.05, -0.02, -0.24, 0.11, 1.5},
    {0.48, -0.25, 0.23, 0.12, -0.8}, {0.12, 0.58, -0.26, 0.09, 2.5},    {-0.45, 0.33, 0.28, 0.07, 1.2},
};
static const double CELL_HEIGHT = 0.7, GOLDEN_ANGLE = 2.399963229728653;

/* A full turn sees out to the detector's far edge, a half turn only to its near edge. */
static double field_radius(const Sample *sample) {
    const double left = sample->center + 0.5, right = sample->width - left;
    return fabs(sample->span_deg) >= 360 ? fmax(left, right) : fmin(left, right);
}

/* The longest path attenuates by about 1, at any size. */
static Ball in_pixels(const Sample *sample, Ball ball) {
    const double field = field_radius(sample);
    return (Ball){ball.x * field, ball.y * field, ball.z * field, ball.radius * field, ball.mu / (2 * field)};
}

/* The discs that `row` cuts from the balls; returns their number. */
static int cut_balls(const Sample *sample, int row, Ball discs[COUNT_OF(CELL)]) {
    const double height = (row - (sample->rows - 1) / 2.0) / field_radius(sample);
    const double cell = round(height / CELL_HEIGHT);
    const double cosine = cos(cell * GOLDEN_ANGLE), sine = sin(cell * GOLDEN_ANGLE);
    int count = 0;
    for (const Ball *ball = CELL; ball < CELL + COUNT_OF(CELL); ball++) {
        const double dz = height - cell * CELL_HEIGHT - ball->z;
        if (fabs(dz) >= ball->radius) continue;
        discs[count++] = in_pixels(sample, (Ball){.x = ball->x * cosine - ball->y * sine,
                                                  .y = ball->x * sine + ball->y * cosine,
                                                  .radius = sqrt(ball->radius * ball->radius - dz * dz),
                                                  .mu = ball->mu});
    }
    return count;
}

/* Adds mu times the chord, averaged over each pixel's width. */
static void project_disc(const Sample *sample, int view, const Ball *disc, float *line) {
    const double theta = sample_angle_deg(sample, view) * M_PI / 180;
    const double u = sample->center + disc->x * cos(theta) + disc->y * sin(theta);
    const int first = max_int(0, (int)floor(u - disc->radius));
    const int stop = min_int(sample->width, (int)ceil(u + disc->radius) + 1);
    const float squared_radius = (float)(disc->radius * disc->radius);
    const float weight = (float)(2 * disc->mu / RAYS_PER_PIXEL);
    for (int ray = 0; ray < RAYS_PER_PIXEL; ray++) {
        const float origin = (float)(u + 0.5 - (ray + 0.5) / RAYS_PER_PIXEL);
        for (int column = first; column < stop; column++) {
            const float offset = (float)column - origin, squared = squared_radius - offset * offset;
            line[column] += weight * sqrtf(squared > 0 ? squared : 0);
        }
    }
}

void phantom_project_body(const Sample *sample, int view, float *line) {
    const Ball body = in_pixels(sample, BODY);
    memset(line, 0, (size_t)sample->width * sizeof *line);
    project_disc(sample, view, &body, line);
}

void phantom_add_balls(const Sample *sample, int view, int row, float *line) {
    Ball discs[COUNT_OF(CELL)];
    const int count = cut_balls(sample, row, discs);
    for (int i = 0; i < count; i++) project_disc(sample, view, &discs[i], line);
}

/* The attenuation at the pixels' centres. */
void phantom_slice_row(const Sample *sample, int row, int size, int slice_row, float *values) {
    Ball discs[COUNT_OF(CELL) + 1] = {in_pixels(sample, BODY)};
    const int count = 1 + cut_balls(sample, row, discs + 1);
    const double middle = (size - 1) / 2.0;
    for (int column = 0; column < size; column++) {
        double mu = 0;
        for (const Ball *disc = discs; disc < discs + count; disc++) {
            const double dx = column - middle - disc->x, dy = middle - slice_row - disc->y;
            if (dx * dx + dy * dy < disc->radius * disc->radius) mu += disc->mu;
        }
        values[column] = (float)mu;
    }
}
