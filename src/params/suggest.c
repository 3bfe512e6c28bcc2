#include "params/suggest.h"

#include <ctype.h>
#include <string.h>

#include "base/sizes.h"

enum { MAX_COMPARED = 64 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static int edit_distance(const char *a, const char *b) {
    const int rows = (int)strnlen(a, MAX_COMPARED), columns = (int)strnlen(b, MAX_COMPARED);
    int cost[MAX_COMPARED + 1][MAX_COMPARED + 1] = {{0}};
    for (int i = 0; i <= rows; i++) cost[i][0] = i;
    for (int j = 0; j <= columns; j++) cost[0][j] = j;
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j <= columns; j++) {
            const int replace = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            cost[i][j] = min_int(replace, min_int(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = min_int(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

/* `rotation_center` has the word `center`, but `pixelsize` has no word `size`. */
static bool has_word(const char *name, const char *word) {
    const char *at = strcasestr(name, word);
    return at && (at == name || !isalpha((unsigned char)at[-1])) && !isalpha((unsigned char)at[strlen(word)]);
}

void suggestion_offer(Suggestion *suggestion, const char *typed, const char *spelling, const char *candidate) {
    int distance = edit_distance(typed, spelling);
    if (3 * (size_t)distance > strlen(typed) && 3 * (size_t)distance > strlen(spelling)) distance = SUGGESTION_UNLIKE;
    /* A part left off or added, as in `energy` for `energy_kev`, counts as two slips. */
    if (strlen(typed) >= 3 && (strcasestr(spelling, typed) || has_word(typed, spelling)))
        distance = min_int(distance, 2);
    if (!suggestion->best || distance < suggestion->distance) *suggestion = (Suggestion){candidate, distance};
}
