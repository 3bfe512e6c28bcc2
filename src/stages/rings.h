/* The steps of ring removal. A profile is a plane of a few lines, with one value per detector column in each. */
#ifndef RECON_STAGES_RINGS_H
#define RECON_STAGES_RINGS_H

#include "stages/planes.h"

/* The median of the `width` (odd) values around `center`, with the ends repeated and `slope` a step taken out. Each
 * pass moves `guess` to the next value towards it, so the median of the neighbouring window is found in one or two. */
SHARED_INLINE float window_median(const float *values, int64_t stride, int count, int center, int width, float slope,
                                  float guess) {
    const int half = width / 2;
    for (;;) {
        int below = 0, above = 0;
        float next_below = -INFINITY, next_above = INFINITY;
        for (int i = -half; i <= half; i++) {
            float value = values[clamp_int(center + i, 0, count - 1) * stride];
            if (slope != 0) value -= slope * (float)i;
            below += value < guess;
            above += value > guess;
            next_below = max_float(next_below, value < guess ? value : -INFINITY);
            next_above = min_float(next_above, value > guess ? value : INFINITY);
        }
        if (below <= half && above <= half) return guess;
        guess = below > half ? next_below : next_above;
        if (below == half + 1 || above == half + 1) return guess;
    }
}

SHARED_INLINE float profile_median(const float *profile, int columns, int column, int width) {
    return window_median(profile, 1, columns, column, width, 0, profile[column]);
}

/* out[line] = (out[line] if `add`) + sum over j of matrix[line][j] in[j]: from views to harmonics, and back. */
typedef struct {
    Extent extent;
    Planes in, out;
    const float *matrix;
    int in_lines;
    bool add;
} MixLinesJob;

/* The lines of the profile that `stripes` keeps for each slice. `mean` uses the first three. */
enum { PROFILE_LEVEL, PROFILE_SMOOTH, PROFILE_STRIPES, PROFILE_ROUGHNESS, PROFILE_DEAD, PROFILE_WIDTH, PROFILE_LINES };

/* One median walks this many columns. */
enum { STRIPE_RUN = 32 };

typedef struct {
    Extent extent;
    Planes sinograms, profiles;
    Planes sorted, order; /* a line per column: its values, and the view (an int) that each came from */
    int views, columns, width, large_width;
    float snr;
    float largest_change; /* a greater one is an opaque body on the axis, not a stripe */
} RingJob;

SHARED_INLINE Event smooth_level_at(const RingJob *job, int slice, int line, int column) {
    const float *level = line_of(&job->profiles, slice, PROFILE_LEVEL + line);
    line_of(&job->profiles, slice, PROFILE_SMOOTH)[column] = profile_median(level, job->columns, column, job->width);
    return EVENT_NONE;
}

/* `mean`: what a median leaves of the mean view. A median passes a slope together with any stripe smaller than its
 * steps, so the slope is taken out first: the gentler of those on the two sides, which leaves edges and peaks alone. */
SHARED_INLINE Event mean_stripes_at(const RingJob *job, int slice, int line, int column) {
    const float *mean = line_of(&job->profiles, slice, PROFILE_LEVEL + line),
                *smooth = line_of(&job->profiles, slice, PROFILE_SMOOTH);
    const int half = job->width / 2;
    const float before = smooth[column] - smooth[max_int(column - half, 0)],
                after = smooth[min_int(column + half, job->columns - 1)] - smooth[column];
    const float slope = (max_float(min_float(before, after), 0) + min_float(max_float(before, after), 0)) / (float)half;
    const float stripe = mean[column] - window_median(mean, 1, job->columns, column, job->width, slope, smooth[column]);
    line_of(&job->profiles, slice, PROFILE_STRIPES)[column] = fabsf(stripe) < job->largest_change ? stripe : 0;
    return EVENT_NONE;
}

/* The mean second difference from view to view: a column's noise. */
SHARED_INLINE Event roughness_at(const RingJob *job, int slice, int line, int column) {
    const float *pixels = line_of(&job->sinograms, slice, line) + column;
    const int64_t stride = job->sinograms.line_stride;
    float sum = 0;
    for (int view = 1; view + 1 < job->views; view++)
        sum += fabsf(pixels[(view - 1) * stride] - 2 * pixels[view * stride] + pixels[(view + 1) * stride]);
    line_of(&job->profiles, slice, PROFILE_ROUGHNESS)[column] = sum;
    return EVENT_NONE;
}

/* A dead column is far quieter than those on both sides of it, or far noisier. */
SHARED_INLINE Event find_dead_at(const RingJob *job, int slice, int line, int column) {
    const float *roughness = line_of(&job->profiles, slice, PROFILE_ROUGHNESS + line);
    const float own = roughness[column], usual = profile_median(roughness, job->columns, column, job->width);
    const float beside = max_float(roughness[max_int(column - 3, 0)], roughness[min_int(column + 3, job->columns - 1)]);
    const bool dead = own * 2 * job->snr < usual || own > job->snr / 1.5F * max_float(usual, beside);
    line_of(&job->profiles, slice, PROFILE_DEAD)[column] = dead ? 1.F : 0.F;
    return EVENT_NONE;
}

/* Lays a column out for sorting. A dead one is interpolated between the nearest live ones. */
SHARED_INLINE Event gather_columns_at(const RingJob *job, int slice, int column, int view) {
    const float *dead = line_of(&job->profiles, slice, PROFILE_DEAD), *pixels = line_of(&job->sinograms, slice, view);
    int left = column, right = column;
    while (left >= 0 && dead[left] > 0) left--;
    while (right < job->columns && dead[right] > 0) right++;
    float value = pixels[column];
    if (left < column && left >= 0 && right < job->columns) {
        const float between =
            pixels[left] + (pixels[right] - pixels[left]) * (float)(column - left) / (float)(right - left);
        if (fabsf(between - value) < job->largest_change) value = between;
    }
    line_of(&job->sorted, slice, column)[view] = value + 0.F; /* -0 and 0 must sort alike */
    return EVENT_NONE;
}

/* The mean of a sorted column without its outer twentieths, from at most 128 ranks. */
SHARED_INLINE Event column_level_at(const RingJob *job, int slice, int line, int column) {
    const float *sorted = line_of(&job->sorted, slice, column);
    const int dropped = job->views / 20, step = divide_up(job->views, 128);
    float sum = 0, count = 0;
    for (int rank = dropped; rank < job->views - dropped; rank += step) {
        sum += sorted[rank];
        count += 1;
    }
    line_of(&job->profiles, slice, PROFILE_LEVEL + line)[column] = sum / count;
    return EVENT_NONE;
}

/* A stripe is in all views. The track of a dense body is only in some, and so only at some ranks. */
SHARED_INLINE bool stands_out_at_all_ranks(const RingJob *job, int slice, int column, float height) {
    bool stands_out = true;
    for (int tenths = 1; stands_out && tenths < 10; tenths += 4) {
        const float *values = line_of(&job->sorted, slice, 0) + job->views * tenths / 10;
        const float own = values[column * job->sorted.line_stride];
        stands_out =
            (own - window_median(values, job->sorted.line_stride, job->columns, column, job->large_width, 0, own)) /
                height >
            0.4F;
    }
    return stands_out;
}

/* A large stripe survives the small median, stands out of the large one by snr times the usual step of the columns
 * around it, and has a sharp flank on each side. The flanks tell it from the smooth top of the sample's own profile. */
SHARED_INLINE Event choose_width_at(const RingJob *job, int slice, int line, int column) {
    const float *level = line_of(&job->profiles, slice, PROFILE_LEVEL + line);
    const float *smooth = line_of(&job->profiles, slice, PROFILE_SMOOTH);
    const float height = smooth[column] - profile_median(smooth, job->columns, column, job->large_width);
    const float sign = height < 0 ? -1.F : 1.F;
    const int half = job->large_width / 2;
    float scatter = 0, rise = 0, fall = 0;
    for (int i = max_int(column - half, 1); i <= min_int(column + half, job->columns - 2); i++) {
        const float step = sign * (smooth[i + 1] - smooth[i - 1]);
        scatter += (fabsf(level[i] - smooth[i]) + fabsf(step) / 2) / (float)job->large_width;
        if (i <= column) rise = max_float(rise, step);
        if (i >= column) fall = max_float(fall, -step);
    }
    const bool large = fabsf(height) > job->snr * scatter &&
                       min_float(rise, fall) > max_float(0.7F * fabsf(height), 4 * job->snr * scatter) &&
                       stands_out_at_all_ranks(job, slice, column, height);
    /* The offsets are gone already, and a narrower median takes less off the peaks of the sample's tracks. */
    const int narrow = min_int(max_int(job->width / 2 | 1, 5), job->width);
    line_of(&job->profiles, slice, PROFILE_WIDTH)[column] = (float)(large ? job->large_width : narrow);
    return EVENT_NONE;
}

/* Replaces each sorted value by the median of its rank across columns, and returns it to its view. */
SHARED_INLINE Event level_ranks_at(const RingJob *job, int slice, int run, int rank) {
    const float *values = line_of(&job->sorted, slice, 0) + rank;
    const int *views = (const int *)job->order.base + line_offset(&job->order, slice, 0) + rank;
    const float *widths = line_of(&job->profiles, slice, PROFILE_WIDTH);
    float *sinogram = line_of(&job->sinograms, slice, 0);
    const int64_t stride = job->sorted.line_stride;
    const int first = run * STRIPE_RUN, end = min_int(first + STRIPE_RUN, job->columns);
    float median = values[first * stride];
    for (int column = first; column < end; column++) {
        const float own = values[column * stride];
        median = window_median(values, stride, job->columns, column, (int)widths[column], 0, median);
        sinogram[views[column * stride] * job->sinograms.line_stride + column] =
            fabsf(median - own) < job->largest_change ? median : own;
    }
    return EVENT_NONE;
}

#endif
