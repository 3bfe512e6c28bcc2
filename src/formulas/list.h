/* The formulas of all operators and methods: functions NAME_at(job, plane, line, column) that compile as C and as CUDA
 * C++. Each back end turns this list into its loops or kernels, so a formula stands once. */
#pragma once

#include "methods/copy_sinograms.h"
#include "methods/iterative/cgls.h"
#include "methods/iterative/crop.h"
#include "methods/iterative/match_formulas.h"
#include "methods/iterative/sirt.h"
#include "methods/iterative/sums.h"
#include "methods/iterative/tv.h"
#include "methods/ray_weights.h"
#include "operators/beam_hardening.h"
#include "operators/beam_level.h"
#include "operators/binning.h"
#include "operators/convert.h"
#include "operators/normalise.h"
#include "operators/resampling.h"
#include "operators/rings/mean.h"
#include "operators/rings/sorting.h"
#include "operators/rings/wavelet.h"
#include "operators/voxels.h"
#include "operators/zingers.h"

#define FORMULAS(FORMULA)                                                                                              \
    FORMULA(normalise, NormaliseJob)                                                                                   \
    FORMULA(voxels, VoxelsJob)                                                                                         \
    FORMULA(zingers, ZingerJob)                                                                                        \
    FORMULA(bin, BinJob)                                                                                               \
    FORMULA(beam_level, BeamJob)                                                                                       \
    FORMULA(beam_scale, BeamJob)                                                                                       \
    FORMULA(logarithm, LogarithmJob)                                                                                   \
    FORMULA(beam_hardening, HardeningJob)                                                                              \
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
    FORMULA(resample, ResampleJob)                                                                                     \
    FORMULA(copy, CopyJob)                                                                                             \
    FORMULA(ray_weights, RayWeightsJob)                                                                                \
    FORMULA(find_offset, OffsetJob)                                                                                    \
    FORMULA(start, StartJob)                                                                                           \
    FORMULA(misfit, MisfitJob)                                                                                         \
    FORMULA(column_squares, SquaresJob)                                                                                \
    FORMULA(plane_squares, SquaresJob)                                                                                 \
    FORMULA(note_squares, HistoryJob)                                                                                  \
    FORMULA(add_history, HistoryJob)                                                                                   \
    FORMULA(crop, CropJob)                                                                                             \
    FORMULA(sirt_field, SirtJob)                                                                                       \
    FORMULA(sirt_mark_rays, SirtJob)                                                                                   \
    FORMULA(sirt_weigh, SirtJob)                                                                                       \
    FORMULA(sirt_update, SirtJob)                                                                                      \
    FORMULA(add_scaled, AddScaledJob)                                                                                  \
    FORMULA(mask_rays, MisfitJob)                                                                                      \
    FORMULA(tv_guess, TvRaysJob)                                                                                       \
    FORMULA(tv_misfit, TvRaysJob)                                                                                      \
    FORMULA(tv_unknown, TvRaysJob)                                                                                     \
    FORMULA(tv_start, TvVoxelsJob)                                                                                     \
    FORMULA(tv_edges, TvVoxelsJob)                                                                                     \
    FORMULA(tv_descend, TvVoxelsJob)                                                                                   \
    FORMULA(halve, HalveJob)                                                                                           \
    FORMULA(match_compare, MatchRaysJob)                                                                               \
    FORMULA(match_sums, MatchRaysJob)                                                                                  \
    FORMULA(match_gradient, MatchRaysJob)                                                                              \
    FORMULA(match_step, MatchVoxelsJob)                                                                                \
    FORMULA(convert, ConvertJob)
