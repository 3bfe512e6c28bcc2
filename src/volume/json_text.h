/* JSON holds only UTF-8, and a path may be any bytes. */
#pragma once

#include <jansson.h>

/* A new string in which each byte that is not part of valid UTF-8 reads \xNN. NULL without memory. */
json_t *json_from_text(const char *text);
