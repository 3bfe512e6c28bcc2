/* Which trial is best, if sharpness can tell, and the words for that. */
#pragma once

#include "volume/trials/comparison.h"

/* Trials compete only if they agree in each key that sharpness cannot judge, so two keys may have several best. */
void verdict_mark_best(Comparison *comparison);

/* Prints sentences, each on a line of its own. The values in them are the user's text. */
void verdict_print(FILE *stream, const Comparison *comparison);

/* A line for each trial, and then the verdict. */
void verdict_print_scores(FILE *stream, const Comparison *comparison);

/* "1.2345", with "best" after it if it is; "none" without a score. */
typedef struct {
    char text[32];
} ScoreText;
ScoreText verdict_score(const Trial *trial);
