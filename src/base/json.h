/* Values of a JSON file that may be absent, or of another type. */
#pragma once

#include <jansson.h>

static inline const char *text_or_empty(const json_t *object, const char *member) {
    const char *text = json_string_value(json_object_get(object, member));
    return text ? text : "";
}

static inline double number_or(const json_t *value, double otherwise) {
    return json_is_number(value) ? json_number_value(value) : otherwise;
}
