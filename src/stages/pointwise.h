/* The stages that are one formula, name_at(job, plane, line, column), applied at every point of job->extent.
 * Each back end turns this list into its loops or kernels, so the formulas stand once. */
#ifndef RECON_STAGES_POINTWISE_H
#define RECON_STAGES_POINTWISE_H

#include "stages/finish.h"
#include "stages/frames.h"
#include "stages/normalise.h"
#include "stages/rings.h"
#include "stages/tv.h"

#define POINTWISE_STAGES(STAGE)                                                                                        \
    STAGE(normalise, NormaliseJob)                                                                                     \
    STAGE(zingers, ZingerJob)                                                                                          \
    STAGE(bin, BinJob)                                                                                                 \
    STAGE(beam_level, BeamJob)                                                                                         \
    STAGE(beam_scale, BeamJob)                                                                                         \
    STAGE(logarithm, LogarithmJob)                                                                                     \
    STAGE(mean_stripes, RingJob)                                                                                       \
    STAGE(roughness, RingJob)                                                                                          \
    STAGE(find_dead, RingJob)                                                                                          \
    STAGE(gather_columns, RingJob)                                                                                     \
    STAGE(column_level, RingJob)                                                                                       \
    STAGE(smooth_level, RingJob)                                                                                       \
    STAGE(choose_width, RingJob)                                                                                       \
    STAGE(level_ranks, RingJob)                                                                                        \
    STAGE(tv_seed, TvSeedJob)                                                                                          \
    STAGE(finish, FinishJob)

#endif
