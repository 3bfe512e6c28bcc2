#include "params/comment.h"

#include <string.h>

enum { COMMENT_WIDTH = 110 };

void print_comment(FILE *stream, const char *lead, const char *text) {
    fprintf(stream, "# %s", lead);
    for (size_t width = strlen(lead); *text; text++, width++) {
        if (*text == ' ' && width > COMMENT_WIDTH) {
            fputs("\n#  ", stream);
            width = 0;
        }
        fputc((unsigned char)*text < ' ' ? '?' : *text, stream);
    }
    fputc('\n', stream);
}
