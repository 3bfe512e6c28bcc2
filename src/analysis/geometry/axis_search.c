#include "analysis/geometry/axis_search.h"

#include "analysis/geometry/pictures.h"
#include "analysis/lanes.h"

enum { PAIRS = 4, PASSES = 6, LEAST_BINNED_HEIGHT = 32, LEAST_REACH = 6, POINTS_ACROSS = 32, POINTS_DOWN = 16 };
static const double MOST_TILT = 7 * M_PI / 180;
static const double CLEARLY_BETTER = 1.25; /* the expected tilt's mismatch over another's */
static const double LEAST_VARIANCE = 1e-10;

/* Variances, over the points whose mirror images are on the picture. */
typedef struct {
    double tilt, share;           /* of all points */
    double contrast;              /* of the sides */
    double mismatch, as_expected; /* of their difference, with this tilt and with the expected one */
} Comparison;

typedef struct {
    Opposites small;
    double expected_tilt;
    double first, step; /* of the centres that are tried, in bins */
    Comparison *best;   /* for each */
} Search;

static double reach_of(const Opposites *shape, double center) {
    return fmin(center, shape->width - 1 - center);
}

static double variance_of(double sum, double squares, double count) {
    return fmax(squares / count - pow(sum / count, 2), LEAST_VARIANCE);
}

/* The points at which the sides are compared about one centre. */
typedef struct {
    double center;
    int count;
    struct {
        int x, y;
        float own[PAIRS], expected[PAIRS]; /* the first side, and the second mirrored with the expected tilt */
    } at[POINTS_ACROSS * POINTS_DOWN];
} Points;

static void place_points(const Search *search, double center, Points *points) {
    const Opposites *shape = &search->small;
    const Reflection expected = reflection_about(shape, center, search->expected_tilt);
    const double reach = reach_of(shape, center);
    const int across = 1 + (int)(2 * reach) / POINTS_ACROSS, down = divide_up(shape->height, POINTS_DOWN);
    points->center = center;
    points->count = 0;
    for (int y = down / 2; y < shape->height; y += down)
        for (int x = (int)ceil(center - reach) + y / down * 3 % across; x <= (int)(center + reach); x += across) {
            const int i = points->count++;
            points->at[i].x = x;
            points->at[i].y = y;
            for (int pair = 0; pair < shape->count; pair++) {
                points->at[i].own[pair] = shape->pictures[pair][0][y * shape->width + x];
                points->at[i].expected[pair] = picture_reflected(shape, shape->pictures[pair][1], &expected, x, y);
            }
        }
}

/* A steep line mirrors only a part of a low picture onto it, so the expected line is tried on that same part. */
ALSO_FOR_AVX2 static Comparison compare(const Opposites *shape, const Points *points, double tilt) {
    const Reflection mirror = reflection_about(shape, points->center, tilt);
    const double all = points->count;
    Comparison result = {.tilt = tilt};
    for (int pair = 0; pair < shape->count; pair++) {
        double count = 0, sums[4] = {0}, squares[4] = {0};
        for (int i = 0; i < points->count; i++) {
            const float own = points->at[i].own[pair], expected = points->at[i].expected[pair],
                        other = picture_reflected(shape, shape->pictures[pair][1], &mirror, points->at[i].x,
                                                  points->at[i].y);
            if (isnan(other) || isnan(expected)) continue;
            const double values[4] = {own, other, own - other, own - expected};
            count++;
            for (int j = 0; j < 4; j++) sums[j] += values[j], squares[j] += values[j] * values[j];
        }
        if (3 * count <= all) return (Comparison){.tilt = tilt, .contrast = 1, .mismatch = 1, .as_expected = 1};
        result.share = count / all;
        result.contrast += variance_of(sums[0], squares[0], count) + variance_of(sums[1], squares[1], count);
        result.mismatch += variance_of(sums[2], squares[2], count);
        result.as_expected += variance_of(sums[3], squares[3], count);
    }
    return result;
}

/* From one tilt to the next, the furthest mirror image moves by two bins. */
static bool try_center(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    const Search *search = context;
    const Opposites *shape = &search->small;
    const double center = search->first + item * search->step, reach = reach_of(shape, center),
                 aspect = (double)shape->bin_width / shape->bin_height;
    if (reach < LEAST_REACH) return true;
    Points points;
    place_points(search, center, &points);
    search->best[item] = compare(shape, &points, search->expected_tilt);
    const int tilts = (int)ceil(MOST_TILT * fmax(reach * aspect, shape->height / aspect / 2));
    double most = 0;
    for (int i = -tilts; i <= tilts; i++) {
        const Comparison now = compare(shape, &points, MOST_TILT * i / tilts);
        const double gain = now.share * log(now.as_expected / now.mismatch / CLEARLY_BETTER);
        if (gain <= most) continue;
        most = gain;
        search->best[item] = now;
    }
    return true;
}

/* Tries the centres within `reach` of `*center`. Any two narrow strips may be alike, so the likelihood of a match is
 * taken to grow with the width of the overlap. */
static bool try_centers(Search *search, double reach, double step, Pool *pool, double *center, double *tilt, Heap *heap,
                        Error *error) {
    const int count = 2 * (int)(reach / step) + 1;
    search->first = *center - (count - 1) * step / 2;
    search->step = step;
    search->best = heap_allocate(heap, count, sizeof *search->best, error);
    if (!search->best || !pool_run(pool, count, try_center, search, error)) return false;
    double most = 0;
    for (int i = 0; i < count; i++) {
        const Comparison *best = &search->best[i];
        const double tried = search->first + i * step;
        const double likelihood = sqrt(reach_of(&search->small, tried)) * log(best->contrast / best->mismatch);
        if (!(likelihood > most)) continue;
        most = likelihood;
        *center = tried;
        *tilt = best->tilt;
    }
    return true;
}

static bool make_small(const Opposites *opposites, Opposites *small, Heap *heap, Error *error) {
    const int across = divide_up(opposites->width, CHECKED_SIDE), square = across * opposites->bin_width;
    const int down = max_int(min_int(square / opposites->bin_height, opposites->height / LEAST_BINNED_HEIGHT),
                             divide_up(opposites->height, CHECKED_SIDE));
    if (!pictures_bin(opposites, min_int(opposites->count, PAIRS), across, down, small, heap, error)) return false;
    float *scratch = heap_allocate(heap, (int64_t)small->width * small->height, sizeof *scratch, error);
    for (int i = 0; scratch && i < 2 * small->count; i++)
        picture_blur(small, PASSES, small->pictures[i / 2][i % 2], scratch);
    return scratch != NULL;
}

/* The second round is fine enough that the mismatch of a sample's outline does not hide that of its tilt. */
bool axis_search(const Opposites *opposites, Pool *pool, Axis *axis, Error *error) {
    Heap heap = {0};
    Search search = {.expected_tilt = axis->tilt};
    const Opposites *small = &search.small;
    bool ok = make_small(opposites, &search.small, &heap, error);
    if (ok) {
        const bool anywhere = isnan(axis->center);
        double center = anywhere ? small->width / 2.0 : opposites_x(small, axis->center);
        const double reach = small->width / (anywhere ? 2.0 : 48.0);
        ok = try_centers(&search, reach, 1, pool, &center, &axis->tilt, &heap, error) &&
             try_centers(&search, 0.8, 0.2, pool, &center, &axis->tilt, &heap, error);
        if (anywhere) axis->center = opposites_column(small, center);
    }
    heap_free(&heap);
    return ok;
}
