/* Line integrals of balls, cylinders and plates along the rays of a detector row. */
#include <math.h>
#include <string.h>

#include "sample.h"

enum { RAYS_PER_PIXEL = 4 };

static double dot(Vector a, Vector b) {
    return a.s * b.s + a.d * b.d + a.z * b.z;
}

static Vector cross(Vector a, Vector b) {
    return (Vector){a.d * b.z - a.z * b.d, a.z * b.s - a.s * b.z, a.s * b.d - a.d * b.s};
}

static Vector add_scaled(Vector a, double factor, Vector b) {
    return (Vector){a.s + factor * b.s, a.d + factor * b.d, a.z + factor * b.z};
}

static Vector in_view(const Pose *pose, const Ball *ball) {
    return (Vector){ball->x * pose->cosine + ball->y * pose->sine, ball->y * pose->cosine - ball->x * pose->sine,
                    ball->z};
}

/* Turned back by the tilt, column 0 lies u across the axis and v above the central ray. */
Rays rays_of_row(const Sample *sample, const Pose *pose, int row) {
    const Vector up = {.d = pose->lean_sine, .z = pose->lean_cosine};
    const Vector beam = {.d = pose->lean_cosine, .z = -pose->lean_sine};
    const double rows = row - pose->middle_row, u = -pose->center * pose->tilt_cosine - rows * pose->tilt_sine;
    const double v =
        rows * pose->tilt_cosine - pose->center * pose->tilt_sine + (sample->rows - 1) / 2.0 - sample->center_row;
    const Vector point = add_scaled((Vector){.s = u}, v, up);
    return (Rays){.sample = sample,
                  .pose = pose,
                  .point = point,
                  .along = add_scaled(beam, 1 / sample->source_distance, point),
                  .step = add_scaled((Vector){.s = pose->tilt_cosine}, pose->tilt_sine, up)};
}

/* How the rays' direction changes from one column to the next. */
static Vector fanning(const Rays *rays) {
    return add_scaled((Vector){0}, 1 / rays->sample->source_distance, rays->step);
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

/* A ray with direction V that starts A from the ball's centre has the chord 2 sqrt(R^2 |V|^2 - |A x V|^2) / |V|. Both V
 * and A x V are linear in the column, so the root is that of a parabola, as for a disc. The caller divides by |V|. */
void rays_add_ball(const Rays *rays, const Ball *ball, float *line) {
    const Vector apart = add_scaled(in_view(rays->pose, ball), -1, rays->point), turn = fanning(rays);
    const Vector miss = cross(apart, rays->along);
    const Vector miss_step = add_scaled(cross(apart, turn), -1, cross(rays->step, rays->along));
    const double squared = ball->radius * ball->radius;
    const double curvature = dot(miss_step, miss_step) - squared * dot(turn, turn);
    const double vertex = (squared * dot(rays->along, turn) - dot(miss, miss_step)) / curvature;
    const double width = vertex * vertex + (squared * dot(rays->along, rays->along) - dot(miss, miss)) / curvature;
    if (width > 0) project_disc(rays->sample, vertex, sqrt(width), ball->mu * sqrt(curvature), line);
}

/* |V|^2 is a parabola in the column. */
typedef struct {
    float constant, linear, quadratic;
} Parabola;

static Parabola squared_lengths(const Rays *rays) {
    const Vector turn = fanning(rays);
    return (Parabola){(float)dot(rays->along, rays->along), (float)(2 * dot(rays->along, turn)),
                      (float)dot(turn, turn)};
}

static inline float value_at(Parabola parabola, int column) {
    return parabola.constant + (float)column * (parabola.linear + (float)column * parabola.quadratic);
}

void rays_finish_balls(const Rays *rays, const float *body, float *line) {
    const Parabola squared = squared_lengths(rays);
    const int width = rays->sample->width;
    if (isinf(rays->sample->source_distance))
        for (int column = 0; column < width; column++) line[column] += body[column];
    else
        for (int column = 0; column < width; column++)
            line[column] = body[column] + line[column] / sqrtf(value_at(squared, column));
}

/* Seen along the axis, the cylinder is a ball in the plane z = 0. A ray that climbs is longer than its shadow there. */
void rays_cross_cylinder(const Rays *rays, const Ball *cut, float *line) {
    const int width = rays->sample->width;
    Rays shadows = *rays;
    shadows.point.z = shadows.along.z = shadows.step.z = 0;
    memset(line, 0, (size_t)width * sizeof *line);
    rays_add_ball(&shadows, cut, line);
    const Parabola squared = squared_lengths(rays), squared_shadow = squared_lengths(&shadows);
    for (int column = 0; column < width; column++)
        line[column] *= sqrtf(value_at(squared, column)) / value_at(squared_shadow, column);
}

/* The beam is parallel. Along a ray, the plate is what lies both between the faces and within the rim; lengths count
 * from where the ray is nearest to the plate's own axis. */
void rays_cross_plate(const Rays *rays, const Ball *cut, double half_height, float *line) {
    const int width = rays->sample->width;
    const Vector apart = add_scaled(rays->point, -1, in_view(rays->pose, cut)), along = rays->along, step = rays->step;
    const double middle = apart.d / along.d - apart.z / along.z, middle_step = step.d / along.d - step.z / along.z;
    const float reach = (float)fabs(half_height / along.z), squared_radius = (float)(cut->radius * cut->radius);
    const float stretch = (float)(1 / along.d), weight = (float)(cut->mu / RAYS_PER_PIXEL);
    memset(line, 0, (size_t)width * sizeof *line);
    for (int ray = 0; ray < RAYS_PER_PIXEL; ray++) {
        const float within = ((float)ray + 0.5F) / RAYS_PER_PIXEL - 0.5F;
        for (int column = 0; column < width; column++) {
            const float at = (float)column + within, s = (float)apart.s + at * (float)step.s;
            const float between = (float)middle + at * (float)middle_step, squared = squared_radius - s * s;
            const float rim = stretch * sqrtf(squared > 0 ? squared : 0);
            const float enters = between - reach > -rim ? between - reach : -rim;
            const float leaves = between + reach < rim ? between + reach : rim, chord = leaves - enters;
            line[column] += weight * (chord > 0 ? chord : 0);
        }
    }
}
