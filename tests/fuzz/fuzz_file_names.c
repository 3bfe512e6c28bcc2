/* The order of file names, and the patterns made for them. One name a line. */
#include "base/text.h"
#include "scan/formats/images/names.h"
#include "text_input.h"

enum { MOST_NAMES = 12 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), *rest = text, *names[MOST_NAMES];
    int count = 0;
    while (count < MOST_NAMES && (names[count] = text_next_line(&rest))) count++;
    qsort((void *)names, (size_t)count, sizeof *names, names_compare);
    for (int i = 0; i < count; i++) {
        name_suggests(names[i], 0);
        for (int j = i + 1; j < count; j++) {
            const int order = names_compare((void *)&names[i], (void *)&names[j]);
            require(order < 0 || strcmp(names[i], names[j]) == 0, "the order is total");
            require((order < 0) == (names_compare((void *)&names[j], (void *)&names[i]) > 0),
                    "the order is antisymmetric");
        }
    }
    char pattern[MAX_PATH_BYTES];
    Error error;
    if (count > 0 && !names_pattern(names, (count + 1) / 2, names, count, pattern, &error))
        require_message(&error, STATUS_USAGE);
    free(text);
    return 0;
}
