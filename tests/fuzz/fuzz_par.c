/* PyHST's parameter files. Whatever is accepted must give the same keys when they are written plainly. */
#include "base/text.h"
#include "migration/foreign_file.h"
#include "text_input.h"

static bool read_par(const void *data, size_t size, ForeignFile *file, Error *error) {
    heap_free(&file->heap);
    *file = (ForeignFile){.path = as_file(data, size)};
    return par_file_read(file, error);
}

/* A dictionary's item cannot be assigned alone, and these characters would need escapes. */
static bool is_writable(const ForeignKey *key) {
    return key->value && !strchr(key->name, '.') && !strpbrk(key->value, "'\\\r\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ForeignFile first, second;
    Error error;
    if (!read_par(data, size, &first, &error)) {
        require_message(&error, STATUS_USAGE);
        return 0;
    }
    const ForeignKey *const end = first.keys + first.count;
    TextBuilder plain;
    require(text_begin(&plain, &error), error.message);
    for (const ForeignKey *key = first.keys; key < end; key++) {
        require(key->line >= 1 && (size_t)key->line <= size, "a key has its line");
        require(foreign_file_find(&first, key->name) == key, "a key is listed once");
        if (is_writable(key)) fprintf(plain.stream, "%s = '%s'\n", key->name, key->value);
    }
    require(text_finish(&plain, &error), error.message);
    const bool fits = plain.length <= MAX_PAR_BYTES;
    require(!fits || read_par(plain.text, plain.length, &second, &error), error.message);
    const ForeignKey *again = second.keys;
    for (const ForeignKey *key = first.keys; fits && key < end; key++) {
        if (!is_writable(key)) continue;
        require(again->value && strcmp(again->name, key->name) == 0 && strcmp(again->value, key->value) == 0,
                "a key reads back");
        again++;
    }
    free(plain.text);
    return 0;
}
