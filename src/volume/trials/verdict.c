#include "volume/trials/verdict.h"

#include <math.h>

#include "base/number.h"

/* By how many standard deviations the best score must exceed the worst. The largest of 1,000 normal numbers exceeds
 * the least by 6.5 on average; slices of one scan share much of their noise, and so differ less. */
#define LEAST_LEAD 7

static bool compete(const Sweep *sweep, int a, int b) {
    for (int key = 0; key < sweep->key_count; key++)
        if (!sweep_key_is_judged(&sweep->keys[key]) && sweep->trials[a].values[key] != sweep->trials[b].values[key])
            return false;
    return true;
}

/* Of equal scores, the first is best. */
static bool is_best(const Comparison *comparison, int trial) {
    const Sharpness own = comparison->trials[trial].sharpness;
    bool stands_out = false;
    for (int rival = 0; rival < comparison->sweep->count; rival++) {
        const double lead = own.score - comparison->trials[rival].sharpness.score;
        if (!compete(comparison->sweep, trial, rival)) continue;
        if (lead < 0 || (lead == 0 && rival < trial)) return false;
        stands_out = stands_out || lead > LEAST_LEAD * own.chance;
    }
    return stands_out;
}

void verdict_mark_best(Comparison *comparison) {
    for (int trial = 0; trial < comparison->sweep->count; trial++)
        comparison->trials[trial].best = is_best(comparison, trial);
}

/* Whether the value is a number with others on one side only. */
static bool is_at_an_end(const SweepKey *key, int value) {
    double own, other;
    bool below = false, above = false;
    if (number_scan(sweep_value(key, value), &own) == NUMBER_INVALID) return false;
    for (int i = 0; i < key->count; i++) {
        if (number_scan(sweep_value(key, i), &other) == NUMBER_INVALID) continue;
        below = below || other < own;
        above = above || other > own;
    }
    return below != above;
}

static void print_best(FILE *stream, const Sweep *sweep, int trial) {
    fputs("Best:", stream);
    for (int key = 0; key < sweep->key_count; key++)
        if (sweep_key_is_judged(&sweep->keys[key])) fprintf(stream, " %s", sweep_assignment(sweep, trial, key));
    for (int key = 0; key < sweep->key_count; key++) {
        const SweepKey *swept = &sweep->keys[key];
        if (!sweep_key_is_judged(swept)) fprintf(stream, " (with %s)", sweep_assignment(sweep, trial, key));
    }
    for (int key = 0; key < sweep->key_count; key++) {
        const SweepKey *swept = &sweep->keys[key];
        if (sweep_key_is_judged(swept) && is_at_an_end(swept, sweep->trials[trial].values[key]))
            fprintf(stream, " (at an end of the range of %s: sweep further)", option_short_name(swept->option));
    }
    fputc('\n', stream);
}

void verdict_print(FILE *stream, const Comparison *comparison) {
    const Sweep *sweep = comparison->sweep;
    bool judged = false, found = false;
    for (const SweepKey *key = sweep->keys; key < sweep->keys + sweep->key_count; key++) {
        judged = judged || sweep_key_is_judged(key);
        if (!sweep_key_is_judged(key))
            fprintf(stream, "Sharpness cannot judge %s: choose it by eye.\n", key->option->name);
    }
    for (int trial = 0; trial < sweep->count; trial++) {
        found = found || comparison->trials[trial].best;
        if (comparison->trials[trial].best) print_best(stream, sweep, trial);
    }
    if (judged && !found)
        fputs("No value stands out from the noise: try a wider range, or other input.rows.\n", stream);
}

void verdict_print_scores(FILE *stream, const Comparison *comparison) {
    const Sweep *sweep = comparison->sweep;
    int width = 0;
    for (int trial = 0; trial < sweep->count; trial++) width = max_int(width, (int)strlen(sweep->trials[trial].name));
    fprintf(stream, "%-*s  sharpness\n", width, "slice");
    for (int trial = 0; trial < sweep->count; trial++)
        fprintf(stream, "%-*s  %s\n", width, sweep->trials[trial].name, verdict_score(&comparison->trials[trial]).text);
    verdict_print(stream, comparison);
    fflush(stream);
}

ScoreText verdict_score(const Trial *trial) {
    ScoreText score = {"none"};
    if (isfinite(trial->sharpness.score))
        snprintf(score.text, sizeof score.text, "%.4f%s", trial->sharpness.score, trial->best ? " best" : "");
    return score;
}
