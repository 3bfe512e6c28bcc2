#include "volume/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

FileName numbered_name(const NamePattern *pattern, int number) {
    FileName name;
    /* With a precision of 0, the number 0 prints as nothing. */
    snprintf(name.text, sizeof name.text, "%s%.*d%s", pattern->stem, pattern->digits, pattern->digits ? number : 0,
             pattern->extension);
    return name;
}

FileName content_name(Content content, const char *name) {
    const size_t word = content == CONTENT_SINOGRAMS ? strcspn(name, "_.") : 0;
    const char *other = word == 0 ? "" : strncmp(name, "slice", word) == 0 ? "sinogram" : "sinograms";
    FileName renamed;
    snprintf(renamed.text, sizeof renamed.text, "%s%s", other, name + word);
    return renamed;
}

FileName partial_name(const char *name) {
    FileName partial;
    snprintf(partial.text, sizeof partial.text, "%.272s" PARTIAL_ENDING, name);
    return partial;
}

bool name_ends_with(const char *name, const char *ending) {
    const size_t length = strlen(name), ending_length = strlen(ending);
    return length >= ending_length && strcmp(name + length - ending_length, ending) == 0;
}

bool name_is_whole_or_partial(const char *name, const char *whole) {
    return whole && (strcmp(name, whole) == 0 || strcmp(name, partial_name(whole).text) == 0);
}

int number_in_name(const NamePattern *pattern, const char *name) {
    const size_t stem_length = strlen(pattern->stem);
    if (strncmp(name, pattern->stem, stem_length) != 0) return -1;
    const long number = strtol(name + stem_length, NULL, 10);
    if (number < 0 || number >= MAX_ROWS) return -1;
    return name_is_whole_or_partial(name, numbered_name(pattern, (int)number).text) ? (int)number : -1;
}
