/* A cylinder that spans all rows, holding a stack of cells. Each cell has the same balls, turned by the golden
 * angle against the cell below, so that no mirror or turn maps the phantom onto itself. For laminography it
 * is a plate cut from that cylinder, in which several cells with smaller balls lie at the same height. */
#include <math.h>
#include <string.h>

#include "base/span.h"
#include "sample.h"

/* Lengths in units of the field's radius, attenuation in units of the body's. No ball leaves its cell or the body. */
static const Ball BODY = {0.05, -0.03, 0, 0.82, 1};
static const Ball CELL[] = {
    {0.34, 0.18, 0.06, 0.26, 1.0},   {-0.30, -0.28, -0.04, 0.21, -0.6}, {-0.20, 0.40, 0.00, 0.13, 2.0},
    {0.22, -0.48, 0.02, 0.08, -1.0}, {-0.58, 0.08, 0.01, 0.04, 3.0},    {-0.05, -0.02, -0.24, 0.11, 1.5},
    {0.48, -0.25, 0.23, 0.12, -0.8}, {0.12, 0.58, -0.26, 0.09, 2.5},    {-0.45, 0.33, 0.28, 0.07, 1.2},
};
static const double CELL_HEIGHT = 0.7, GOLDEN_ANGLE = 2.399963229728653;

static const double PLATE_HALF_HEIGHT = 0.1, PLATE_BALL_SCALE = 0.25;
enum { PLATE_CELLS = 4 };

static bool is_plate(const Sample *sample) {
    return sample->laminography_deg != 0;
}

/* A full turn sees out to the detector's far edge, a half turn only to its near edge. In a cone, the ray to that edge
 * passes the axis at edge cos(atan(edge / source distance)). */
static double field_radius(const Sample *sample) {
    const double left = sample->center + 0.5, right = sample->width - left;
    const double edge = fabs(sample->span_deg) >= 360 ? fmax(left, right) : fmin(left, right);
    return edge / hypot(1, edge / sample->source_distance);
}

/* The longest path through the body attenuates by about 1, at any size. */
static Ball in_pixels(const Sample *sample, Ball ball) {
    const double field = field_radius(sample), sine = fabs(sin(sample->laminography_deg * M_PI / 180));
    const double path = 2 * field * (sine > PLATE_HALF_HEIGHT ? PLATE_HALF_HEIGHT / sine : 1);
    return (Ball){ball.x * field, ball.y * field, ball.z * field, ball.radius * field, ball.mu / path};
}

static void place_balls(const Sample *sample, const Pose *pose, int cell, Ball balls[COUNT_OF(CELL)]) {
    const double cosine = cos(cell * GOLDEN_ANGLE), sine = sin(cell * GOLDEN_ANGLE);
    const double scale = is_plate(sample) ? PLATE_BALL_SCALE : 1, height = is_plate(sample) ? 0 : cell * CELL_HEIGHT;
    for (int i = 0; i < COUNT_OF(CELL); i++)
        balls[i] = in_pixels(sample, (Ball){.x = CELL[i].x * cosine - CELL[i].y * sine,
                                            .y = CELL[i].x * sine + CELL[i].y * cosine,
                                            .z = CELL[i].z * scale + height,
                                            .radius = CELL[i].radius * scale * pose->ball_scale,
                                            .mu = CELL[i].mu});
}

/* The cells that reach between two heights. */
static Span cells_between(const Sample *sample, double low, double high) {
    if (is_plate(sample)) return (Span){0, PLATE_CELLS};
    const double height = field_radius(sample) * CELL_HEIGHT;
    return (Span){(int)lround(low / height), (int)lround(high / height) + 1};
}

void phantom_project_body(const Rays *rays, float *body) {
    const Sample *sample = rays->sample;
    const Ball cut = in_pixels(sample, BODY);
    if (is_plate(sample))
        rays_cross_plate(rays, &cut, PLATE_HALF_HEIGHT * field_radius(sample), body);
    else
        rays_cross_cylinder(rays, &cut, body);
}

/* Within the field, a tilt and a cone each take the rays of a row away from the height at which it meets the axis. */
void phantom_project(const Rays *rays, const float *body, float *line) {
    const Sample *sample = rays->sample;
    const double slope = rays->step.z / rays->step.s, z = rays->point.z - rays->point.s * slope;
    const double slant = field_radius(sample) * (fabs(slope) + fabs(z) / sample->source_distance);
    const Span cells = cells_between(sample, z - slant, z + slant);
    memset(line, 0, (size_t)sample->width * sizeof *line);
    for (int cell = cells.first; cell < cells.end; cell++) {
        Ball balls[COUNT_OF(CELL)];
        place_balls(sample, rays->pose, cell, balls);
        for (int i = 0; i < COUNT_OF(CELL); i++) rays_add_ball(rays, &balls[i], line);
    }
    rays_finish_balls(rays, body, line);
}

/* Adds the ball's attenuation at the centres of a row of pixels. */
static void paint(const Ball *ball, double y, double z, int size, float *values) {
    for (int column = 0; column < size; column++) {
        const double dx = column - (size - 1) / 2.0 - ball->x, dy = y - ball->y, dz = z - ball->z;
        if (dx * dx + dy * dy + dz * dz < ball->radius * ball->radius) values[column] += (float)ball->mu;
    }
}

void phantom_slice_row(const Sample *sample, int view, int row, int size, int slice_row, float *values) {
    const Pose pose = pose_in_view(sample, view);
    const double y = (size - 1) / 2.0 - slice_row, z = row - sample->center_row;
    const Ball cut = in_pixels(sample, BODY);
    const Span cells = cells_between(sample, z, z);
    memset(values, 0, (size_t)size * sizeof *values);
    if (!is_plate(sample) || fabs(z) < PLATE_HALF_HEIGHT * field_radius(sample)) paint(&cut, y, 0, size, values);
    for (int cell = cells.first; cell < cells.end; cell++) {
        Ball balls[COUNT_OF(CELL)];
        place_balls(sample, &pose, cell, balls);
        for (int i = 0; i < COUNT_OF(CELL); i++) paint(&balls[i], y, z, size, values);
    }
}
