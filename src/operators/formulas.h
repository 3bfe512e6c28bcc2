/* Every operator's formulas: functions NAME_at(job, plane, line, column) that compile as C and as CUDA C++.
 * Each back end turns this list into its loops or kernels, so a formula stands once. */
#pragma once

#include "operators/beam_level.h"
#include "operators/binning.h"
#include "operators/convert.h"
#include "operators/normalise.h"
#include "operators/rings/mean.h"
#include "operators/rings/sorting.h"
#include "operators/rings/wavelet.h"
#include "operators/total_variation.h"
#include "operators/zingers.h"

#define FORMULAS(FORMULA)                                                                                              \
    FORMULA(normalise, NormaliseJob)                                                                                   \
    FORMULA(zingers, ZingerJob)                                                                                        \
    FORMULA(bin, BinJob)                                                                                               \
    FORMULA(beam_level, BeamJob)                                                                                       \
    FORMULA(beam_scale, BeamJob)                                                                                       \
    FORMULA(logarithm, LogarithmJob)                                                                                   \
    FORMULA(smooth_levels, NarrowJob)                                                                                  \
    FORMULA(narrow_part, NarrowJob)                                                                                    \
    FORMULA(sector_mean, MeanJob)                                                                                      \
    FORMULA(lasting_stripe, MeanJob)                                                                                   \
    FORMULA(subtract_stripe, MeanJob)                                                                                  \
    FORMULA(roughness, RingJob)                                                                                        \
    FORMULA(find_dead, RingJob)                                                                                        \
    FORMULA(fill_dead, RingJob)                                                                                        \
    FORMULA(gather_columns, RingJob)                                                                                   \
    FORMULA(column_level, RingJob)                                                                                     \
    FORMULA(smooth_level, RingJob)                                                                                     \
    FORMULA(choose_width, RingJob)                                                                                     \
    FORMULA(level_ranks, RingJob)                                                                                      \
    FORMULA(bound_changes, RingJob)                                                                                    \
    FORMULA(stripe_scatter, WaveletJob)                                                                                \
    FORMULA(bound_details, WaveletJob)                                                                                 \
    FORMULA(tv_seed, TvSeedJob)                                                                                        \
    FORMULA(convert, ConvertJob)
