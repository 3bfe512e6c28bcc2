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

static void place_balls(const Sample *sample, const Pose *pose, int cell, Ball balls[COUNT_OF(CELL)]) {
    const double cosine = cos(cell * GOLDEN_ANGLE), sine = sin(cell * GOLDEN_ANGLE);
    for (int i = 0; i < COUNT_OF(CELL); i++)
        balls[i] = in_pixels(sample, (Ball){.x = CELL[i].x * cosine - CELL[i].y * sine,
                                            .y = CELL[i].x * sine + CELL[i].y * cosine,
                                            .z = CELL[i].z + cell * CELL_HEIGHT,
                                            .radius = CELL[i].radius * pose->ball_scale,
                                            .mu = CELL[i].mu});
}

static int cell_at(const Sample *sample, double z) {
    return (int)lround(z / field_radius(sample) / CELL_HEIGHT);
}

/* Adds mu times the chord of a disc that lies over column `u`, averaged over each pixel's width. */
static void project_disc(const Sample *sample, double u, double radius, double mu, float *line) {
    const int first = max_int(0, (int)floor(u - radius));
    const int stop = min_int(sample->width, (int)ceil(u + radius) + 1);
    const float squared_radius = (float)(radius * radius);
    const float weight = (float)(2 * mu / RAYS_PER_PIXEL);
    for (int ray = 0; ray < RAYS_PER_PIXEL; ray++) {
        const float origin = (float)(u + 0.5 - (ray + 0.5) / RAYS_PER_PIXEL);
        for (int column = first; column < stop; column++) {
            const float offset = (float)column - origin, squared = squared_radius - offset * offset;
            line[column] += weight * sqrtf(squared > 0 ? squared : 0);
        }
    }
}

/* A row cuts an ellipse from the tilted cylinder: a disc that is stretched across the detector by 1 / cos t. */
void phantom_project_body(const Sample *sample, const Pose *pose, int row, float *line) {
    const Ball body = in_pixels(sample, BODY);
    const double s = body.x * pose->cosine + body.y * pose->sine;
    const double u = pose->center + (s + (row - pose->middle_row) * pose->tilt_sine) / pose->tilt_cosine;
    memset(line, 0, (size_t)sample->width * sizeof *line);
    project_disc(sample, u, body.radius / pose->tilt_cosine, body.mu * pose->tilt_cosine, line);
}

/* A point at s across the axis and z along it falls s cos t + z sin t columns and z cos t - s sin t rows from the
 * origin's place. So a row crosses the heights z = (rows + s sin t) / cos t, which may lie in several cells. */
void phantom_add_balls(const Sample *sample, const Pose *pose, int row, float *line) {
    const double rows = row - pose->middle_row, slant = field_radius(sample) * fabs(pose->tilt_sine);
    const int last = cell_at(sample, (rows + slant) / pose->tilt_cosine);
    for (int cell = cell_at(sample, (rows - slant) / pose->tilt_cosine); cell <= last; cell++) {
        Ball balls[COUNT_OF(CELL)];
        place_balls(sample, pose, cell, balls);
        for (const Ball *ball = balls; ball < balls + COUNT_OF(CELL); ball++) {
            const double s = ball->x * pose->cosine + ball->y * pose->sine;
            const double above = rows - (ball->z * pose->tilt_cosine - s * pose->tilt_sine);
            if (fabs(above) >= ball->radius) continue;
            project_disc(sample, pose->center + s * pose->tilt_cosine + ball->z * pose->tilt_sine,
                         sqrt(ball->radius * ball->radius - above * above), ball->mu, line);
        }
    }
}

/* The attenuation at the pixels' centres. */
void phantom_slice_row(const Sample *sample, int view, int row, int size, int slice_row, float *values) {
    const Pose pose = pose_in_view(sample, view);
    const double middle = (size - 1) / 2.0, z = row - (sample->rows - 1) / 2.0;
    Ball balls[1 + COUNT_OF(CELL)] = {in_pixels(sample, BODY)};
    balls[0].z = z; /* the cylinder has the cut of a ball at this height */
    place_balls(sample, &pose, cell_at(sample, z), balls + 1);
    for (int column = 0; column < size; column++) {
        double mu = 0;
        for (const Ball *ball = balls; ball < balls + COUNT_OF(balls); ball++) {
            const double dx = column - middle - ball->x, dy = middle - slice_row - ball->y, dz = z - ball->z;
            if (dx * dx + dy * dy + dz * dz < ball->radius * ball->radius) mu += ball->mu;
        }
        values[column] = (float)mu;
    }
}
