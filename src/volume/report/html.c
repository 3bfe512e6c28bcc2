#include "volume/report/html.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

void html_text(FILE *page, const char *text) {
    while (text && *text) {
        const int length = text_character_bytes(text), first = (unsigned char)*text;
        if (length == 0 || iscntrl(first))
            fprintf(page, "\\x%02x", first);
        else if (strchr("&<>\"'", first))
            fprintf(page, "&#%d;", first);
        else
            fwrite(text, 1, (size_t)length, page);
        text += max_int(length, 1);
    }
}

void html_element(FILE *page, const char *tag, const char *text) {
    fprintf(page, "<%s>", tag);
    html_text(page, text);
    fprintf(page, "</%s>", tag);
}

void html_begin_figure(FILE *page, const char *title_markup) {
    fprintf(page, "<figure>\n<h3>%s</h3>\n", title_markup);
}

void html_end_figure(FILE *page, const char *caption_markup) {
    fprintf(page, "<figcaption>%s</figcaption>\n</figure>\n", caption_markup);
}

void html_absent(FILE *page, const char *what_markup, const char *why_markup) {
    fprintf(page, "<p class=absent>%s: %s.</p>\n", what_markup, why_markup);
}
