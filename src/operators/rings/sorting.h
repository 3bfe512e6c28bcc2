/* The second half of rings = stripes, for stripes that change from view to view. Each column is sorted, and each value
 * moves towards the median of the values of its rank in the columns around it. */
#pragma once

#include "operators/rings/narrow.h"

/* The lines of a plane of profiles. */
enum { PROFILE_LEVEL, PROFILE_SMOOTH, PROFILE_ROUGHNESS, PROFILE_DEAD, PROFILE_WIDTH, PROFILE_LEEWAY, PROFILE_LINES };

typedef struct {
    Extent extent;
    Planes sinograms, profiles;
    Planes filled;        /* the sinograms as they came, but for their dead columns */
    Planes sorted, order; /* a line per column: its values, and the view (an int) that each came from */
    int views, columns, width, large_width;
    float snr, largest_change;
} RingJob;

/* One median walks this many columns. */
enum { STRIPE_RUN = 32 };

/* The mean second difference from view to view: a column's noise. */
SHARED_INLINE Event roughness_at(const RingJob *job, int row, int line, int column) {
    const float *pixels = line_of(&job->sinograms, row, line) + column;
    const int64_t stride = job->sinograms.line_stride;
    float sum = 0;
    for (int view = 1; view + 1 < job->views; view++)
        sum += fabsf(pixels[(view - 1) * stride] - 2 * pixels[view * stride] + pixels[(view + 1) * stride]);
    line_of(&job->profiles, row, PROFILE_ROUGHNESS)[column] = sum;
    return EVENT_NONE;
}

/* A dead column is far quieter than those on both sides of it, or far noisier. */
SHARED_INLINE Event find_dead_at(const RingJob *job, int row, int line, int column) {
    const float *roughness = line_of(&job->profiles, row, PROFILE_ROUGHNESS + line);
    const float own = roughness[column], usual = profile_median(roughness, job->columns, column, job->width);
    const float beside = max_float(roughness[max_int(column - 3, 0)], roughness[min_int(column + 3, job->columns - 1)]);
    const bool dead = own * 2 * job->snr < usual || own > job->snr / 1.5F * max_float(usual, beside);
    line_of(&job->profiles, row, PROFILE_DEAD)[column] = dead ? 1.F : 0.F;
    return EVENT_NONE;
}

/* A dead column is interpolated between the nearest live ones. */
SHARED_INLINE Event fill_dead_at(const RingJob *job, int row, int view, int column) {
    const float *dead = line_of(&job->profiles, row, PROFILE_DEAD), *pixels = line_of(&job->sinograms, row, view);
    int left = column, right = column;
    while (left >= 0 && dead[left] > 0) left--;
    while (right < job->columns && dead[right] > 0) right++;
    float value = pixels[column];
    if (left < column && left >= 0 && right < job->columns) {
        const float between =
            pixels[left] + (pixels[right] - pixels[left]) * (float)(column - left) / (float)(right - left);
        if (fabsf(between - value) < job->largest_change) value = between;
    }
    line_of(&job->filled, row, view)[column] = value + 0.F; /* -0 and 0 must sort alike */
    return EVENT_NONE;
}

SHARED_INLINE Event gather_columns_at(const RingJob *job, int row, int column, int view) {
    line_of(&job->sorted, row, column)[view] = line_of(&job->filled, row, view)[column];
    return EVENT_NONE;
}

/* The mean of a sorted column without its outer twentieths, from at most 128 ranks. */
SHARED_INLINE Event column_level_at(const RingJob *job, int row, int line, int column) {
    const float *sorted = line_of(&job->sorted, row, column);
    const int dropped = job->views / 20, step = divide_up(job->views, 128);
    float sum = 0, count = 0;
    for (int rank = dropped; rank < job->views - dropped; rank += step) {
        sum += sorted[rank];
        count += 1;
    }
    line_of(&job->profiles, row, PROFILE_LEVEL + line)[column] = sum / count;
    return EVENT_NONE;
}

SHARED_INLINE Event smooth_level_at(const RingJob *job, int row, int line, int column) {
    const float *level = line_of(&job->profiles, row, PROFILE_LEVEL + line);
    line_of(&job->profiles, row, PROFILE_SMOOTH)[column] = profile_median(level, job->columns, column, job->width);
    return EVENT_NONE;
}

/* How far the value of a rank lies above the median of that rank in the columns around it. */
SHARED_INLINE float rank_excess(const RingJob *job, int row, int column, int rank, int width) {
    const float *values = line_of(&job->sorted, row, 0) + rank, own = values[column * job->sorted.line_stride];
    return own - window_median(values, job->sorted.line_stride, job->columns, column, width, 0, own);
}

/* Its median size: that of the column's stripe, or else of the noise in sorted values. */
SHARED_INLINE float usual_excess(const RingJob *job, int row, int column, int width) {
    enum { RANKS = 9 };
    float sizes[RANKS];
    for (int i = 0; i < RANKS; i++)
        sizes[i] = fabsf(rank_excess(job, row, column, job->views * (2 * i + 1) / (2 * RANKS), width));
    return profile_median(sizes, RANKS, RANKS / 2, RANKS);
}

/* A stripe is in all views. The track of a dense body is only in some, and so only at some ranks. */
SHARED_INLINE bool stands_out_at_all_ranks(const RingJob *job, int row, int column, float height) {
    bool stands_out = true;
    for (int tenths = 1; stands_out && tenths < 10; tenths += 4)
        stands_out = rank_excess(job, row, column, job->views * tenths / 10, job->large_width) / height > 0.4F;
    return stands_out;
}

/* A large stripe survives the small median, stands out of the large one by snr times the usual step of the columns
 * around it, and has a sharp flank on each side. The flanks tell it from the smooth top of the sample's own profile. */
SHARED_INLINE Event choose_width_at(const RingJob *job, int row, int line, int column) {
    const float *level = line_of(&job->profiles, row, PROFILE_LEVEL + line);
    const float *smooth = line_of(&job->profiles, row, PROFILE_SMOOTH);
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
                       stands_out_at_all_ranks(job, row, column, height);
    /* The offsets are gone already, and a narrower median takes less off the peaks of the sample's tracks. */
    const int narrow = min_int(max_int(job->width / 2 | 1, 5), job->width);
    const int width = large ? job->large_width : narrow;
    line_of(&job->profiles, row, PROFILE_WIDTH)[column] = (float)width;
    line_of(&job->profiles, row, PROFILE_LEEWAY)[column] = usual_excess(job, row, column, width);
    return EVENT_NONE;
}

/* Replaces each sorted value by the median of its rank across columns, and returns it to its view. */
SHARED_INLINE Event level_ranks_at(const RingJob *job, int row, int run, int rank) {
    const float *values = line_of(&job->sorted, row, 0) + rank;
    const int *views = (const int *)job->order.base + line_offset(&job->order, row, 0) + rank;
    const float *widths = line_of(&job->profiles, row, PROFILE_WIDTH);
    float *sinogram = line_of(&job->sinograms, row, 0);
    const int64_t stride = job->sorted.line_stride;
    const int first = run * STRIPE_RUN, end = min_int(first + STRIPE_RUN, job->columns);
    float median = values[first * stride];
    for (int column = first; column < end; column++) {
        median = window_median(values, stride, job->columns, column, (int)widths[column], 0, median);
        sinogram[views[column * stride] * job->sinograms.line_stride + column] = median;
    }
    return EVENT_NONE;
}

/* The column that a dense body covers most often stands out at some ranks, whose views show the body's edge there. So
 * a value changes only as far as it also stands out in its own view, and by its column's usual excess. */
SHARED_INLINE Event bound_changes_at(const RingJob *job, int row, int view, int column) {
    const float *pixels = line_of(&job->filled, row, view);
    float *result = line_of(&job->sinograms, row, view) + column;
    const int width = (int)line_of(&job->profiles, row, PROFILE_WIDTH)[column];
    const float own = pixels[column], excess = fabsf(own - *result) < job->largest_change ? own - *result : 0;
    const float leeway = line_of(&job->profiles, row, PROFILE_LEEWAY)[column];
    float evidence = fabsf(excess) > leeway ? beyond_flanks(pixels, job->columns, column, width, excess) : 0;
    if (evidence != 0) evidence = lesser_change(evidence, own - profile_median(pixels, job->columns, column, width));
    *result = own - bounded_change(excess, evidence, leeway);
    return EVENT_NONE;
}

DECLARE_FORMULA(roughness, RingJob);
DECLARE_FORMULA(find_dead, RingJob);
DECLARE_FORMULA(fill_dead, RingJob);
DECLARE_FORMULA(gather_columns, RingJob);
DECLARE_FORMULA(column_level, RingJob);
DECLARE_FORMULA(smooth_level, RingJob);
DECLARE_FORMULA(choose_width, RingJob);
DECLARE_FORMULA(level_ranks, RingJob);
DECLARE_FORMULA(bound_changes, RingJob);
