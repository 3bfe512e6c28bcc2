#include "scan/formats/edf/header.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"

enum { DIM_1, DIM_2, DIM_3, DIM_4, SIZE, BINARY_SIZE, DATA_TYPE, BYTE_ORDER_KEY, COMPRESSION, MOTORS, POSITIONS, KEYS };

static const char *const KEY_NAMES[KEYS] = {"Dim_1",       "Dim_2",          "Dim_3",    "Dim_4",
                                            "Size",        "EDF_BinarySize", "DataType", "ByteOrder",
                                            "Compression", "motor_mne",      "motor_pos"};

/* An item also ends with its line, since some writers leave the semicolon out. Only a list may go on in the next. */
static bool find_values(char *text, char *values[KEYS], Error *error) {
    for (char *item = text, *next = NULL; item; item = next) {
        char *equals = strchr(item, '=');
        if (!equals) break;
        *equals = '\0';
        char *key = equals, *value = equals + 1;
        while (key > item && !strchr(";\r\n", key[-1])) key--;
        key = text_trim(key);
        next = strpbrk(value, strncasecmp(key, "motor_", 6) == 0 ? ";" : ";\r\n");
        if (next) *next++ = '\0';
        value = text_trim(value);
        for (int i = 0; i < KEYS; i++) {
            if (strcasecmp(key, KEY_NAMES[i]) != 0) continue;
            if (values[i] && i < MOTORS && strcasecmp(values[i], value) != 0)
                return FAIL(error, STATUS_INPUT, "its EDF header gives %s twice, as '%s' and '%s'" DAMAGE_REMEDY,
                            KEY_NAMES[i], text_excerpt(values[i]).text, text_excerpt(value).text);
            values[i] = value;
        }
    }
    return true;
}

/* Leaves `count` as it is if the key is absent. */
static bool read_count(char *const values[KEYS], int key, int64_t *count, Error *error) {
    double value = 0;
    if (!values[key]) return true;
    if (number_scan(values[key], &value) != NUMBER_WHOLE || value < 0 || value > 1e18 || value != floor(value))
        return FAIL(error, STATUS_INPUT, "its EDF header has %s = '%s', which is no count" DAMAGE_REMEDY,
                    KEY_NAMES[key], text_excerpt(values[key]).text);
    *count = (int64_t)value;
    return true;
}

static bool read_sizes(char *const values[KEYS], EdfHeader *header, Error *error) {
    int64_t fourth = 1;
    if (!values[DIM_1] || !values[DIM_2])
        return FAIL(error, STATUS_INPUT, "its EDF header has no %s, so it holds no image" DAMAGE_REMEDY,
                    KEY_NAMES[values[DIM_1] ? DIM_2 : DIM_1]);
    return read_count(values, DIM_1, &header->columns, error) && read_count(values, DIM_2, &header->lines, error) &&
           read_count(values, DIM_3, &header->frames, error) && read_count(values, DIM_4, &fourth, error) &&
           read_count(values, values[BINARY_SIZE] ? BINARY_SIZE : SIZE, &header->stored_bytes, error) &&
           (fourth == 1 || FAIL(error, STATUS_INPUT, "it has four dimensions; save it with two or three"));
}

static bool read_number_type(const char *name, EdfHeader *header, Error *error) {
    static const struct {
        const char *name;
        int bytes;
    } integers[] = {{"Byte", 1},    {"8", 1},    {"Short", 2}, {"ShortInteger", 2}, {"16", 2}, {"32", 4},
                    {"Integer", 4}, {"Long", 4}, {"64", 8}},
      floats[] = {{"Float", 4},  {"FloatValue", 4},  {"Float32", 4}, {"FloatIEEE32", 4}, {"DoubleIEEE64", 8},
                  {"Double", 8}, {"DoubleValue", 8}, {"Float64", 8}, {"FloatIEEE64", 8}};
    NumberType *type = &header->number_type;
    type->kind = strncasecmp(name, "Unsigned", 8) == 0 ? NUMBER_UNSIGNED
                 : strncasecmp(name, "Signed", 6) == 0 ? NUMBER_SIGNED
                                                       : NUMBER_FLOAT;
    const char *width = name + (type->kind == NUMBER_UNSIGNED ? 8 : type->kind == NUMBER_SIGNED ? 6 : 0);
    for (int i = 0; type->kind != NUMBER_FLOAT && i < COUNT_OF(integers); i++)
        if (strcasecmp(width, integers[i].name) == 0) type->bytes = integers[i].bytes;
    for (int i = 0; type->kind == NUMBER_FLOAT && i < COUNT_OF(floats); i++)
        if (strcasecmp(name, floats[i].name) == 0) type->bytes = floats[i].bytes;
    /* A long had the width of the writer's machine. */
    const double pixels = (double)header->columns * (double)header->lines * (double)header->frames;
    if (strcasecmp(width, "Long") == 0 && type->bytes && (double)header->stored_bytes == 8 * pixels) type->bytes = 8;
    return type->bytes || FAIL(error, STATUS_INPUT,
                               "its EDF header has DataType = '%s', which cannot be read; save the frames as 16-bit "
                               "integers or 32-bit floats",
                               text_excerpt(name).text);
}

static bool read_storage(char *const values[KEYS], EdfHeader *header, Error *error) {
    const char *order = values[BYTE_ORDER_KEY] ? values[BYTE_ORDER_KEY] : "LowByteFirst";
    const bool high_first = strcasecmp(order, "HighByteFirst") == 0;
    header->number_type.swapped = high_first != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    if (!high_first && strcasecmp(order, "LowByteFirst") != 0)
        return FAIL(error, STATUS_INPUT, "its EDF header has ByteOrder = '%s', which is unknown" DAMAGE_REMEDY,
                    text_excerpt(order).text);
    if (values[COMPRESSION] && strncasecmp(values[COMPRESSION], "No", 2) != 0)
        return FAIL(error, STATUS_INPUT,
                    "its EDF header has Compression = '%s', which cannot be read; save the frames plain, or with gzip "
                    "around the whole file",
                    text_excerpt(values[COMPRESSION]).text);
    return read_number_type(values[DATA_TYPE] ? values[DATA_TYPE] : "UnsignedShort", header, error);
}

/* The names and the positions are parallel lists. */
static void read_angles(char *names, char *positions, double angles_deg[ROTATION_MOTORS]) {
    static const char *const motors[ROTATION_MOTORS] = EDF_MOTORS;
    for (int i = 0; i < ROTATION_MOTORS; i++) angles_deg[i] = NAN;
    while (names && positions) {
        const char *name = strtok_r(NULL, " \t\r\n", &names), *position = strtok_r(NULL, " \t\r\n", &positions);
        if (!name || !position) break;
        for (int i = 0; i < ROTATION_MOTORS; i++)
            if (strcasecmp(name, motors[i]) == 0) number_scan(position, &angles_deg[i]);
    }
}

bool edf_header_parse(char *text, EdfHeader *header, Error *error) {
    char *values[KEYS] = {0};
    *header = (EdfHeader){.frames = 1};
    if (!find_values(text, values, error)) return false;
    read_angles(values[MOTORS], values[POSITIONS], header->angles_deg);
    return read_sizes(values, header, error) && read_storage(values, header, error);
}
