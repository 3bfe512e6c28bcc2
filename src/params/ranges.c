#include "params/ranges.h"

#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

static bool parse_index(char *text, int *index, Error *error) {
    text = text_trim(text);
    if (!*text) return true;
    if (!number_parse_int(text, index, error)) return false;
    return *index >= 0 || FAIL(error, STATUS_USAGE, "%s is negative, and ranges count from 0", text);
}

bool range_parse(char *text, Range *range, Error *error) {
    *range = (Range){0, RANGE_OPEN, 1, false};
    if (!*text_skip_blanks(text)) return FAIL(error, STATUS_USAGE, "the range is empty");
    char *start = strsep(&text, ":"), *stop = strsep(&text, ":"), *step = strsep(&text, ":");
    if (text) return FAIL(error, STATUS_USAGE, "a range has at most two colons");
    if (!parse_index(start, &range->start, error) || (stop && !parse_index(stop, &range->stop, error)) ||
        (step && !parse_index(step, &range->step, error)))
        return false;
    if (max_int(range->start, range->step) > RANGE_OPEN / 2 ||
        (range->stop != RANGE_OPEN && range->stop > RANGE_OPEN / 2))
        return FAIL(error, STATUS_USAGE, "the range goes far beyond any scan");
    if (!stop) range->stop = range->start + 1;
    if (range->step == 0) return FAIL(error, STATUS_USAGE, "the step is 0");
    if (range->stop <= range->start)
        return FAIL(error, STATUS_USAGE, "%d:%d is empty, since the stop is excluded and must lie above the start",
                    range->start, range->stop);
    return true;
}

void range_print(const Range *range, FILE *stream) {
    fprintf(stream, "%d", range->start);
    if (range->stop == range->start + 1 && range->step == 1) return;
    fputc(':', stream);
    if (range->stop != RANGE_OPEN) fprintf(stream, "%d", range->stop);
    if (range->step != 1) fprintf(stream, ":%d", range->step);
}

static char *without_brackets(char *text) {
    const size_t length = strlen(text);
    if (length < 2 || !((*text == '[' && text[length - 1] == ']') || (*text == '(' && text[length - 1] == ')')))
        return text;
    text[length - 1] = '\0';
    return text_trim(text + 1);
}

/* Blanks beside a colon belong to the range. */
static char *item_end(char *item, bool decimal_commas) {
    for (char *at = item;; at++) {
        if (text_blank_bytes(at)) {
            char *next = at + (text_skip_blanks(at) - at);
            if (*next != ':' && (at == item || at[-1] != ':')) return at;
            at = next;
        }
        const bool between_digits = at > item && *at && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
        if (!*at || (*at == ',' && !(decimal_commas && between_digits))) return at;
    }
}

int list_split(char *text, bool decimal_commas, char **items, int most) {
    int count = 0;
    for (char *item = without_brackets(text_trim(text)); *item;) {
        char *end = item_end(item, decimal_commas);
        if (end == item || count == most) return -1;
        items[count++] = item;
        const char *next = text_skip_blanks(end);
        item += text_skip_blanks(next + (*next == ',')) - item;
        *end = '\0';
    }
    return count;
}

bool range_list_parse(char *text, bool takes_auto, RangeList *list, Error *error) {
    char *items[MAX_LISTED_RANGES];
    const int count = list_split(text, false, items, MAX_LISTED_RANGES);
    if (count < 0) return FAIL(error, STATUS_USAGE, "the list has an empty item, or more than %d", MAX_LISTED_RANGES);
    *list = (RangeList){0};
    for (int i = 0; i < count; i++)
        if (takes_auto && text_same_word(items[i], "auto"))
            list->automatic = true;
        else if (!range_parse(items[i], &list->ranges[list->count++], error))
            return false;
    return true;
}
