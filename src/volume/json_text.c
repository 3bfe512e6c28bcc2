#include "volume/json_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { ESCAPE_BYTES = 4 };

json_t *json_from_text(const char *text) {
    char *escaped = malloc(ESCAPE_BYTES * strlen(text) + 1), *end = escaped;
    if (!escaped) return NULL;
    while (*text) {
        const size_t length = (size_t)text_character_bytes(text);
        end = length ? mempcpy(end, text, length) : end + sprintf(end, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    json_t *string = json_stringn(escaped, (size_t)(end - escaped));
    free(escaped);
    return string;
}
