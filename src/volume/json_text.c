#include "volume/json_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4, ESCAPE_BYTES = 4 };

/* The length of the character that starts the text, or 0 if jansson accepts none there. */
static size_t character_length(const char *text) {
    for (size_t length = 1; length <= strnlen(text, LONGEST_CHARACTER); length++) {
        json_t *character = json_stringn(text, length);
        if (!character) continue;
        json_decref(character);
        return length;
    }
    return 0;
}

json_t *json_from_text(const char *text) {
    json_t *string = json_string(text);
    if (string) return string;
    char *escaped = malloc(ESCAPE_BYTES * strlen(text) + 1), *end = escaped;
    if (!escaped) return NULL;
    while (*text) {
        const size_t length = character_length(text);
        end = length ? mempcpy(end, text, length) : end + sprintf(end, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    string = json_stringn(escaped, (size_t)(end - escaped));
    free(escaped);
    return string;
}
