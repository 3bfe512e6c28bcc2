/* "Did you mean": the candidate that is fewest typing slips away from a word. */
#pragma once

/* The distance of two words in which more than a third of the letters differ. */
enum { SUGGESTION_UNLIKE = 1000 };

/* Start from `(Suggestion){0}`. `best` stays NULL until a candidate is offered; the first of equals wins. */
typedef struct {
    const char *best;
    int distance;
} Suggestion;

/* Compares `typed` with `spelling`, and keeps `candidate` if that is the nearest so far. */
void suggestion_offer(Suggestion *suggestion, const char *typed, const char *spelling, const char *candidate);
