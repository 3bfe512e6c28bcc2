#include "scan/stack/number_type.h"

#include <math.h>
#include <string.h>

PixelType number_type_to_pixel(NumberType number) {
    if (number.kind != NUMBER_UNSIGNED || number.bytes > 2) return PIXEL_FLOAT32;
    return number.bytes == 1 ? PIXEL_UINT8 : PIXEL_UINT16;
}

NumberType number_type_of_pixel(PixelType type) {
    return (NumberType){.kind = type == PIXEL_FLOAT32 ? NUMBER_FLOAT : NUMBER_UNSIGNED, .bytes = pixel_bytes(type)};
}

const char *number_type_name(NumberType number) {
    static const char *const names[][4] = {
        [NUMBER_UNSIGNED] = {"uint8", "uint16", "uint32", "uint64"},
        [NUMBER_SIGNED] = {"int8", "int16", "int32", "int64"},
        [NUMBER_FLOAT] = {"float8", "float16", "float32", "float64"},
    };
    return names[number.kind][__builtin_ctz((unsigned)number.bytes)];
}

bool number_type_named(const char *name, NumberType *number) {
    for (PixelType type = PIXEL_UINT8; type <= PIXEL_FLOAT32; type++) {
        const NumberType candidate = number_type_of_pixel(type);
        if (strcmp(name, number_type_name(candidate)) != 0) continue;
        number->kind = candidate.kind;
        number->bytes = candidate.bytes;
        return true;
    }
    return false;
}

bool number_type_is_pixel(NumberType number, PixelType type) {
    return number.bytes == pixel_bytes(type) && number.kind == (type == PIXEL_FLOAT32 ? NUMBER_FLOAT : NUMBER_UNSIGNED);
}

static inline float half_to_float(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float finite = exponent ? ldexpf((float)(fraction + 1024), exponent - 25) : ldexpf((float)fraction, -24);
    const float size = exponent < 31 ? finite : fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

#define SWAP8(word) (word)
#define SWAP16 __builtin_bswap16
#define SWAP32 __builtin_bswap32
#define SWAP64 __builtin_bswap64

typedef void Converter(const uint8_t *from, int64_t count, NumberType number, void *to);

#define DEFINE_CONVERTER(name, bits, Stored, Pixel, convert)                                                           \
    static void name(const uint8_t *from, int64_t count, NumberType number, void *to) {                                \
        const uint##bits##_t bias = (uint##bits##_t)((uint64_t)number.biased << ((bits)-1));                           \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            uint##bits##_t word;                                                                                       \
            Stored value;                                                                                              \
            memcpy(&word, from + i * (int64_t)sizeof word, sizeof word);                                               \
            if (number.swapped) word = SWAP##bits(word);                                                               \
            word ^= bias;                                                                                              \
            memcpy(&value, &word, sizeof value);                                                                       \
            ((Pixel *)to)[i] = convert(value);                                                                         \
        }                                                                                                              \
    }

DEFINE_CONVERTER(uint16_from_uint8, 8, uint8_t, uint16_t, (uint16_t))
DEFINE_CONVERTER(uint16_from_uint16, 16, uint16_t, uint16_t, (uint16_t))
DEFINE_CONVERTER(float_from_uint8, 8, uint8_t, float, (float))
DEFINE_CONVERTER(float_from_uint16, 16, uint16_t, float, (float))
DEFINE_CONVERTER(float_from_uint32, 32, uint32_t, float, (float))
DEFINE_CONVERTER(float_from_uint64, 64, uint64_t, float, (float))
DEFINE_CONVERTER(float_from_int8, 8, int8_t, float, (float))
DEFINE_CONVERTER(float_from_int16, 16, int16_t, float, (float))
DEFINE_CONVERTER(float_from_int32, 32, int32_t, float, (float))
DEFINE_CONVERTER(float_from_int64, 64, int64_t, float, (float))
DEFINE_CONVERTER(float_from_half, 16, uint16_t, float, half_to_float)
DEFINE_CONVERTER(float_from_float, 32, float, float, (float))
DEFINE_CONVERTER(float_from_double, 64, double, float, (float))

void convert_to_pixels(NumberType number, const void *from, int64_t count, PixelType type, void *to) {
    static Converter *const to_float[][4] = {
        [NUMBER_UNSIGNED] = {float_from_uint8, float_from_uint16, float_from_uint32, float_from_uint64},
        [NUMBER_SIGNED] = {float_from_int8, float_from_int16, float_from_int32, float_from_int64},
        [NUMBER_FLOAT] = {NULL, float_from_half, float_from_float, float_from_double},
    };
    if (number_type_is_pixel(number, type) && !number.biased && (!number.swapped || number.bytes == 1)) {
        if (from != to) memcpy(to, from, (size_t)(count * number.bytes));
    } else if (type == PIXEL_UINT16) {
        (number.bytes == 1 ? uint16_from_uint8 : uint16_from_uint16)(from, count, number, to);
    } else {
        to_float[number.kind][__builtin_ctz((unsigned)number.bytes)](from, count, number, to);
    }
}

bool pixels_all_equal(const uint8_t *pixels, int64_t count, PixelType type, float value) {
    const int bytes = pixel_bytes(type);
    float first = 0;
    convert_to_pixels(number_type_of_pixel(type), pixels, 1, PIXEL_FLOAT32, &first);
    return (first == value || (isnan(first) && isnan(value))) &&
           memcmp(pixels, pixels + bytes, (size_t)((count - 1) * bytes)) == 0;
}
