/* The pieces that the report's sections share. An argument called `markup` is the program's own text, printed as it is;
 * any other text must pass through html_text(). */
#pragma once

#include <stdio.h>

/* Prints `text` so that it stays text, between tags or in an attribute. Control characters and bytes that are not
 * UTF-8 read \xNN, as in recon.json. NULL prints nothing. */
void html_text(FILE *page, const char *text);

/* The same between an opening and a closing tag. */
void html_element(FILE *page, const char *tag, const char *text);

void html_begin_figure(FILE *page, const char *title_markup);
void html_end_figure(FILE *page, const char *caption_markup);

/* In place of a part that cannot be shown. */
void html_absent(FILE *page, const char *what_markup, const char *why_markup);

static inline const char *plural_s(size_t count) {
    return count == 1 ? "" : "s";
}
