#include "scan/formats/images/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "scan/formats/images/image_file.h"

static const int64_t LARGEST_NUMBER = INT64_MAX / 16;

/* The length of the number at path[at], or 0. A minus sign belongs to it after an underscore: p_012_-88.2.tif */
static int number_length(const char *path, int at) {
    const int sign = path[at] == '-' && at > 0 && path[at - 1] == '_';
    int length = sign;
    while (isdigit((unsigned char)path[at + length])) length++;
    return length > sign ? length : 0;
}

/* Steps over one character, or one number, which counts as 256. The extension is the end, 0. */
static int next_symbol(const char *path, int stem, int *at) {
    if (*at >= stem) return 0;
    const int length = number_length(path, *at);
    const int symbol = length ? 256 : (unsigned char)path[*at];
    *at += max_int(length, 1);
    return symbol;
}

int names_compare_families(const char *a, const char *b) {
    const int stem_a = (int)image_stem_length(a), stem_b = (int)image_stem_length(b);
    for (int at_a = 0, at_b = 0;;) {
        const int symbol_a = next_symbol(a, stem_a, &at_a), symbol_b = next_symbol(b, stem_b, &at_b);
        if (symbol_a != symbol_b || symbol_a == 0) return symbol_a - symbol_b;
    }
}

/* Advances to the first number after `number`. */
static bool next_number(const char *path, NameNumber *number) {
    int at = number->start + number->length;
    while (path[at] && !number_length(path, at)) at++;
    *number = (NameNumber){at, number_length(path, at), 0};
    for (int i = at + (path[at] == '-'); i < at + number->length; i++)
        number->value = min_int64(10 * number->value + path[i] - '0', LARGEST_NUMBER);
    if (path[at] == '-') number->value = -number->value;
    return number->length > 0;
}

bool name_number(const char *path, int field, NameNumber *number) {
    *number = (NameNumber){0};
    for (int i = 0; i <= field; i++)
        if (!next_number(path, number)) return false;
    return true;
}

int names_compare(const void *a, const void *b) {
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    const int family = names_compare_families(first, second);
    if (family) return family;
    for (NameNumber x = {0}, y = {0}; next_number(first, &x) && next_number(second, &y);)
        if (x.value != y.value) return x.value < y.value ? -1 : 1;
    return strcmp(first, second);
}

bool name_continues(const char *path, const char *numbered) {
    NameNumber number = {.start = (int)image_stem_length(path)};
    return strncmp(path, numbered, (size_t)number.start) == 0 && next_number(numbered, &number) &&
           (number.value == 1 || number.value == 2) && !next_number(numbered, &number);
}

size_t names_common_start(char *const *paths, int count) {
    size_t common = strlen(paths[0]);
    for (int i = 1; i < count; i++) {
        size_t same = 0;
        while (same < common && paths[0][same] == paths[i][same]) same++;
        common = same;
    }
    return common;
}

/* As number_length(), with the decimals. */
static int decimal_length(const char *path, int at) {
    const int whole = number_length(path, at);
    const int decimals = whole && path[at + whole] == '.' ? number_length(path, at + whole + 1) : 0;
    return decimals ? whole + 1 + decimals : whole;
}

bool names_read_decimals(char *const *paths, int count, double *values) {
    const int common = (int)names_common_start(paths, count);
    int start = 0;
    /* Steps over the characters and numbers that end before the first difference. */
    for (int length = 0; start < common; start += max_int(length, 1)) {
        length = decimal_length(paths[0], start);
        if (length && start + length + (paths[0][start + length] == '.') >= common) break;
    }
    const char *rest = paths[0] + start + decimal_length(paths[0], start);
    bool whole_varies = false;
    for (int i = 0; i < count; i++) {
        const int length = decimal_length(paths[i], start);
        if (length == 0 || strcmp(paths[i] + start + length, rest) != 0) return false;
        char digits[32];
        snprintf(digits, sizeof digits, "%.*s", length, paths[i] + start);
        if (values) values[i] = strtod(digits, NULL);
        whole_varies = whole_varies || strtoll(digits, NULL, 10) != strtoll(paths[0] + start, NULL, 10);
    }
    return whole_varies;
}

static bool has_word(const char *name, const char *word) {
    const size_t length = strlen(word);
    for (const char *found = strcasestr(name, word); found; found = strcasestr(found + 1, word))
        if (length >= 4 ||
            ((found == name || !isalpha((unsigned char)found[-1])) && !isalpha((unsigned char)found[length])))
            return true;
    return false;
}

FrameKind name_suggests(const char *path, size_t skipped) {
    static const char *const darks[] = {"dark", "drk", "df", "di"};
    static const char *const flats[] = {"flat", "white", "bright", "openbeam", "open_beam", "refHST",
                                        "ref",  "ff",    "ob",     "io",       "bak",       "bkg"};
    const char *name = last_component(path + skipped);
    const ImageFormat *format = image_format_of_name(path);
    if (format && format->dark_word && has_word(name, format->dark_word)) return FRAMES_DARKS;
    for (int i = 0; i < COUNT_OF(darks); i++)
        if (has_word(name, darks[i])) return FRAMES_DARKS;
    for (int i = 0; i < COUNT_OF(flats); i++)
        if (has_word(name, flats[i])) return FRAMES_FLATS;
    return FRAMES_VIEWS;
}

static void append_escaped(char pattern[MAX_PATH_BYTES], const char *text, size_t length) {
    size_t used = strlen(pattern);
    for (size_t i = 0; i < length && used + 4 < MAX_PATH_BYTES; i++)
        used += (size_t)snprintf(pattern + used, 4, strchr("*?[", text[i]) ? "[%c]" : "%c", text[i]);
}

/* The family's common start and end, with `middle` for all that differs. */
static bool build_pattern(char *const *family, int count, const char *middle, char pattern[MAX_PATH_BYTES],
                          Error *error) {
    const char *first = family[0];
    const size_t length = strlen(first);
    size_t start = names_common_start(family, count), end = length;
    for (int i = 1; i < count; i++) {
        const size_t other_length = strlen(family[i]);
        size_t same = 0;
        while (same < end && same < other_length && first[length - 1 - same] == family[i][other_length - 1 - same])
            same++;
        end = same;
    }
    while (start > 0 && isdigit((unsigned char)first[start - 1])) start--;
    if (end > length - start) end = length - start;
    while (end > 0 && isdigit((unsigned char)first[length - end])) end--;
    size_t folder = start;
    while (folder > 0 && first[folder - 1] != '/') folder--;
    char head[MAX_PATH_BYTES] = "", tail[MAX_PATH_BYTES] = "";
    append_escaped(head, first + folder, start - folder);
    append_escaped(tail, first + length - end, end);
    return path_format(pattern, error, "%.*s%s%s%s", (int)folder, first, head, middle, tail);
}

bool names_pattern(char *const *family, int count, char *const *all, int all_count, char pattern[MAX_PATH_BYTES],
                   Error *error) {
    static const char *const middles[] = {"*", "[0-9]*", "*[0-9]", "[0-9]*[0-9]"};
    if (count == 1) return path_format(pattern, error, "%s", family[0]);
    for (int m = 0; m < COUNT_OF(middles); m++) {
        if (!build_pattern(family, count, middles[m], pattern, error)) return false;
        int wrong = 0;
        for (int i = 0; i < all_count; i++) {
            const bool member = all + i >= family && all + i < family + count;
            wrong += member != (fnmatch(last_component(pattern), last_component(all[i]), 0) == 0);
        }
        if (wrong == 0) return true;
    }
    return build_pattern(family, count, middles[1], pattern, error);
}
