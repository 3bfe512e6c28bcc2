/* The stages between raw rows and sinograms, and which rows each needs of the one before. */
#ifndef RECON_PIPELINE_CHAIN_H
#define RECON_PIPELINE_CHAIN_H

#include "backend/backend.h"

typedef struct {
    Stage stage;
    int chunk; /* the most rows that one call makes */
    int reach; /* input rows needed on each side */
    int scale; /* input rows per output row */
    int input_rows;
} Link;

typedef struct {
    Link links[6];
    int count;
    /* Whether the links work on transmission, with the logarithm after them. If not, the last makes the sinograms. */
    bool logarithm_last;
    /* Paganin makes whole chunks, counted from the first of these rows, so that any split sees the same blocks. */
    Span phase_rows;
    PhaseFrame phase_frame;
} Chain;

/* `phase_share` (at most 1) shortens Paganin's blocks to save memory. */
Chain chain_create(const Plan *plan, int slab, double phase_share);

/* The rows that a link makes when `wanted` are asked for, and the rows of its input that those need. */
Span link_output(const Chain *chain, int link, Span wanted);
Span link_input(const Chain *chain, int link, Span output);

/* The slices from `first` on, before `end`, whose rows follow one another. */
Span consecutive_slices(const Plan *plan, int first, int end);

/* The detector rows behind such slices. */
Span chain_raw_rows(const Chain *chain, const Plan *plan, Span slices);

/* The slices that are reconstructed so that `kept` can be denoised. */
Span slices_with_halo(const Plan *plan, Span kept);

/* Marks the detector rows behind the ranges of slices and their halos. */
void chain_mark_rows(const Chain *chain, const Plan *plan, const Span *ranges, int range_count, bool *rows);

#endif
