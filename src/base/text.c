#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static char *no_memory(Error *error) {
    error_set(error, STATUS_FAILED, "not enough memory for a text");
    return NULL;
}

char *text_printf(Error *error, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? no_memory(error) : text;
}

bool text_begin(TextBuilder *builder, Error *error) {
    *builder = (TextBuilder){0};
    builder->stream = open_memstream(&builder->text, &builder->length);
    if (!builder->stream) no_memory(error);
    return builder->stream != NULL;
}

char *text_finish(TextBuilder *builder, Error *error) {
    const bool failed = ferror(builder->stream);
    if (fclose(builder->stream) == 0 && !failed && builder->text) return builder->text;
    free(builder->text);
    return no_memory(error);
}

void text_discard(TextBuilder *builder) {
    fclose(builder->stream);
    free(builder->text);
}

/* No character of the encodings used here more than triples. */
char *text_decode(const char *bytes, size_t *length, const char *encoding, Status fault, Error *error) {
    size_t room = 3 * *length, left = *length;
    char *text = allocate((int64_t)room + 1, 1, error);
    if (!text) return NULL;
    char *from = (char *)bytes, *to = text;
    iconv_t converter = iconv_open("UTF-8", encoding);
    const bool known = (intptr_t)converter != -1;
    const bool converted = known && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    if (known) iconv_close(converter);
    *length = (size_t)(to - text);
    if (converted) return text;
    free(text);
    error_set(error, fault, "cannot be read as UTF-8 or %s text; save the file as UTF-8", encoding);
    return NULL;
}

/* By the BOM, or by where the zero bytes of a first ASCII character fall. NULL for 8-bit text. */
static const char *wide_encoding(const char *bytes, size_t length) {
    if (length >= 4 && memcmp(bytes, "\xff\xfe\0\0", 4) == 0) return "UTF-32LE";
    if (length >= 4 && memcmp(bytes, "\0\0\xfe\xff", 4) == 0) return "UTF-32BE";
    if (length < 2) return NULL;
    if (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1])) return "UTF-16LE";
    if (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1])) return "UTF-16BE";
    return NULL;
}

/* Stops soon after `most_bytes`, so that a scan given by mistake is not read whole. */
static char *read_bytes(const char *path, int64_t most_bytes, size_t *length, Status fault, Error *error) {
    TextBuilder builder;
    if (!text_begin(&builder, error)) return NULL;
    FILE *file = fopen(path, "rbe");
    char block[4096];
    *length = 0;
    for (size_t count = sizeof block; file && count == sizeof block && (int64_t)*length <= most_bytes;) {
        count = fread(block, 1, sizeof block, file);
        *length += fwrite(block, 1, count, builder.stream);
    }
    const int cause = !file || ferror(file) ? errno : 0;
    if (file) fclose(file);
    if (!cause) return text_finish(&builder, error);
    text_discard(&builder);
    if (cause == EISDIR) error_set(error, fault, "is a folder, not a text file; name the file itself");
    if (cause != EISDIR) error_set(error, fault, "cannot be read: %s; check the path", strerror(cause));
    return NULL;
}

static bool check_plain_text(const char *text, size_t length, bool too_long, Status fault, Error *error) {
    if (strlen(text) < length) return FAIL(error, fault, "is not a text file; it must be saved as plain text");
    if (too_long) return FAIL(error, fault, "is far too long for a file of this kind; check the path");
    if (strncmp(text, "{\\rtf", 5) == 0) return FAIL(error, fault, "is rich text (RTF); save it as plain text");
    return true;
}

char *text_read(const char *path, int64_t most_bytes, Status fault, Error *error) {
    size_t length = 0;
    char *text = read_bytes(path, most_bytes, &length, fault, error);
    const bool too_long = (int64_t)length > most_bytes;
    const char *encoding = text ? wide_encoding(text, length) : NULL;
    if (encoding) {
        char *wide = text;
        text = text_decode(wide, &length, encoding, fault, error);
        free(wide);
    }
    if (!text || !check_plain_text(text, length, too_long, fault, error)) {
        free(text);
        error_prefix(error, "%s", path);
        return NULL;
    }
    if (length > 0 && text[length - 1] == '\x1a') text[length - 1] = '\0'; /* the end mark of DOS */
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) memmove(text, text + 3, length - 2);
    return text;
}

char *text_next_line(char **rest) {
    char *line = *rest;
    if (!*line) return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return text_trim(line);
}

int text_blank_bytes(const char *text) {
    static const char *const wide_blanks[] = {u8"\u00a0", u8"\u2009", u8"\u200b", u8"\u202f", u8"\u3000", u8"\ufeff"};
    if ((unsigned char)*text < 0x80) return isspace((unsigned char)*text) ? 1 : 0;
    for (int i = 0; i < COUNT_OF(wide_blanks); i++)
        if (strncmp(text, wide_blanks[i], strlen(wide_blanks[i])) == 0) return (int)strlen(wide_blanks[i]);
    return 0;
}

const char *text_skip_blanks(const char *text) {
    while (text_blank_bytes(text)) text += text_blank_bytes(text);
    return text;
}

char *text_trim(char *text) {
    text += text_skip_blanks(text) - text;
    char *end = text;
    for (const char *at = text; *at; at = text_skip_blanks(at + 1)) end = text + (at + 1 - text);
    *end = '\0';
    return text;
}

int text_character_bytes(const char *text) {
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) return 0;
    const int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least_of_length[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

bool text_is_utf8(const char *text) {
    while (*text && text_character_bytes(text)) text += text_character_bytes(text);
    return !*text;
}

static int folded(char letter) {
    return letter == '-' ? '_' : tolower((unsigned char)letter);
}

bool text_same_word(const char *a, const char *b) {
    for (; *a && folded(*a) == folded(*b); b++) a++;
    return !*a && !*b;
}

Excerpt text_excerpt(const char *text) {
    Excerpt excerpt = {""};
    char *end = excerpt.text;
    while (*text && end < excerpt.text + sizeof excerpt.text - sizeof "1234...") {
        const int length = text_character_bytes(text);
        const bool printable = length > 0 && !iscntrl((unsigned char)*text);
        end = mempcpy(end, printable ? text : *text == '\t' ? " " : "?", (size_t)max_int(length, 1));
        text += max_int(length, 1);
    }
    if (*text) memcpy(end, "...", sizeof "...");
    return excerpt;
}
