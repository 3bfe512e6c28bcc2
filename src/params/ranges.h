/* start:stop:step, and lists of values. Failures are STATUS_USAGE with the cause alone. */
#pragma once

#include <stdio.h>

#include "params/settings.h"

/* Both cut up `text`. A list that holds every index says so as "0:", since `all` is not a member of lists. */
bool range_parse(char *text, Range *range, Error *error) MUST_CHECK;
bool range_list_parse(char *text, bool takes_auto, RangeList *list, Error *error) MUST_CHECK;

void range_print(const Range *range, FILE *stream);

/* Cuts `text`, which may stand in brackets, at blanks and commas, and returns the number of items: -1 for more than
 * `most`, or for an empty one. With `decimal_commas`, a comma between two digits does not cut. */
int list_split(char *text, bool decimal_commas, char **items, int most);
