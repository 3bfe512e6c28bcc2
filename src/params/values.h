/* Each type of value: reading it, printing it and describing it. */
#pragma once

#include "params/options.h"

/* Sets the option's field from `text`, which has no quotes or comment; "" unsets it. Relative paths start at `folder`
 * (NULL for the working directory). The message gives the cause and what the key takes, but not the place. */
bool value_parse(const Option *option, const char *text, const char *folder, Settings *settings,
                 Error *error) MUST_CHECK;

/* The canonical text, which value_parse() reads back to the same bits. */
void value_print(const Option *option, const Settings *settings, FILE *stream);

/* What the key takes: "auto, or a whole number from 1 to 1024". */
typedef struct {
    char text[256];
} Description;
Description value_describe(const Option *option);
