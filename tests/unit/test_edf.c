/* Properties of the readers of EDF and of ESRF's .info files, on seeded random files. */
#include "scratch_files.h"

#include <ctype.h>
#include <zlib.h>

#include "base/text.h"
#include "scan/formats/esrf/description.h"
#include "scan/formats/images/image_stack.h"

enum { MOST_SIDE = 6, MOST_PLANES = 9, MOST_PIXELS = MOST_PLANES * MOST_SIDE * MOST_SIDE, FILES = 300 };

static unsigned short seed[3] = {15, 3, 7};

#define ANY_OF(...) ((const char *[]){__VA_ARGS__})[random_below(seed, COUNT_OF(((const char *[]){__VA_ARGS__})))]

typedef struct {
    const char *key;
    char value[32];
} Item;

/* In any order and case, with any blanks, and among other items. */
static void print_items(FILE *stream, Item *items, int count, const char *ending) {
    while (count > 0) {
        Item *item = &items[random_below(seed, count)];
        if (random_below(seed, 3) == 0)
            fprintf(stream, "%s%s", ANY_OF("Title = Dim_1 = 7 } x", "My_Size=9", "Prefix= TOMO_N", "Date ="), ending);
        fputs(ANY_OF("", " ", "\t"), stream);
        for (const char *at = item->key; *at; at++) fputc(random_below(seed, 4) ? *at : toupper(*at), stream);
        fprintf(stream, "%s=%s%s%s%s", ANY_OF("", " ", "   "), ANY_OF("", " ", "\t"), item->value, ANY_OF("", " "),
                ending);
        *item = items[--count];
    }
}

static Item number_item(const char *key, double value) {
    Item item = {.key = key};
    snprintf(item.value, sizeof item.value, "%.17g", value);
    return item;
}

typedef struct {
    TextBuilder bytes;
    int planes, lines, columns;
    float pixels[MOST_PIXELS];
    size_t ends[MOST_PLANES + 1]; /* by the number of planes, where a header's pixels end */
} Sample;

typedef struct {
    const char *name;
    NumberKind kind;
    int bytes;
} StoredType;

static void print_pixel(FILE *stream, const StoredType *type, bool high_first, int value) {
    uint64_t bits = (uint64_t)value;
    uint32_t single = 0;
    memcpy(&single, &(float){(float)value}, 4);
    if (type->kind == NUMBER_FLOAT) memcpy(&bits, &(double){value}, 8);
    if (type->kind == NUMBER_FLOAT && type->bytes == 4) bits = single;
    for (int i = 0; i < type->bytes; i++) fputc((uint8_t)(bits >> 8 * (high_first ? type->bytes - 1 - i : i)), stream);
}

static void add_header_and_pixels(Sample *sample, const StoredType *type) {
    FILE *stream = sample->bytes.stream;
    const int frames = 1 + random_below(seed, 3), count = frames * sample->lines * sample->columns;
    const bool high_first = random_below(seed, 2);
    Item items[6] = {number_item("Dim_1", sample->columns), number_item("Dim_2", sample->lines), {.key = "DataType"}};
    int stated = 3;
    snprintf(items[2].value, sizeof items[2].value, "%s", type->name);
    if (frames > 1 || random_below(seed, 2)) items[stated++] = number_item("Dim_3", frames);
    if (high_first) items[stated++] = (Item){"ByteOrder", "HighByteFirst"};
    if (random_below(seed, 2)) items[stated++] = number_item(ANY_OF("Size", "EDF_BinarySize"), count * type->bytes);
    fputs(ANY_OF("{", "{\n", "{\r\n"), stream);
    print_items(stream, items, stated, ANY_OF(";", ";\n", ";\r\n"));
    fprintf(stream, "%*s%s", random_below(seed, 4) ? 0 : random_below(seed, 2100), "", ANY_OF("}\n", "}\r\n"));
    for (int i = 0; i < count; i++) {
        const int value = random_below(seed, 256) - (type->kind == NUMBER_UNSIGNED ? 0 : 128);
        sample->pixels[sample->planes * sample->lines * sample->columns + i] = (float)value;
        print_pixel(stream, type, high_first, value);
    }
    sample->planes += frames;
    sample->ends[sample->planes] = (size_t)ftell(stream);
}

/* The caller frees bytes.text. */
static void make_sample(Sample *sample) {
    static const StoredType types[] = {{"UnsignedByte", NUMBER_UNSIGNED, 1},
                                       {"Signed8", NUMBER_SIGNED, 1},
                                       {"UnsignedShort", NUMBER_UNSIGNED, 2},
                                       {"SignedShort", NUMBER_SIGNED, 2},
                                       {"UnsignedLong", NUMBER_UNSIGNED, 4},
                                       {"SignedInteger", NUMBER_SIGNED, 4},
                                       {"Unsigned64", NUMBER_UNSIGNED, 8},
                                       {"Signed64", NUMBER_SIGNED, 8},
                                       {"FLOAT", NUMBER_FLOAT, 4},
                                       {"FloatIEEE32", NUMBER_FLOAT, 4},
                                       {"DoubleValue", NUMBER_FLOAT, 8},
                                       {"FloatIEEE64", NUMBER_FLOAT, 8}};
    const StoredType *type = &types[random_below(seed, COUNT_OF(types))];
    Error error;
    *sample = (Sample){.lines = 1 + random_below(seed, MOST_SIDE), .columns = 1 + random_below(seed, MOST_SIDE)};
    assert_true(text_begin(&sample->bytes, &error));
    for (int left = 1 + random_below(seed, 3); left > 0; left--) add_header_and_pixels(sample, type);
    assert_non_null(text_finish(&sample->bytes, &error));
}

/* Of the first `length` bytes, plain or wrapped. */
static Stack *open_sample(const Sample *sample, size_t length, Error *error) {
    gzFile file = gzopen("sample.edf", ANY_OF("wT", "w1"));
    assert_int_equal(gzwrite(file, sample->bytes.text, (unsigned)length), length);
    assert_int_equal(gzclose(file), Z_OK);
    return image_stack_open("sample", &(FileList){.paths = (char *[]){"sample.edf"}, .count = 1}, NULL, error);
}

static void assert_pixels(const Stack *stack, const Sample *sample) {
    Pick picks[MOST_PLANES];
    float pixels[MOST_PIXELS];
    for (int i = 0; i < MOST_PLANES; i++) picks[i] = (Pick){i, i};
    assert_int_equal(stack->lines, sample->lines);
    assert_int_equal(stack->columns, sample->columns);
    const int64_t line_bytes = stack->columns * (int64_t)sizeof(float), plane_bytes = stack->lines * line_bytes;
    const StackRead read = {.planes = {picks, stack->planes, plane_bytes},
                            .lines = {picks, stack->lines, line_bytes},
                            .columns = stack->columns,
                            .type = PIXEL_FLOAT32,
                            .pixels = (uint8_t *)pixels};
    Decoder decoder = {0};
    Error error;
    assert_accepted(stack->methods->read(stack, &read, &decoder, &error), &error);
    assert_memory_equal(pixels, sample->pixels, (size_t)(stack->planes * plane_bytes));
    decoder_release(&decoder);
}

static void any_sound_file_gives_its_pixels(void **state) {
    (void)state;
    for (int i = 0; i < FILES; i++) {
        Sample sample;
        Error error;
        make_sample(&sample);
        Stack *stack = open_sample(&sample, sample.bytes.length, &error);
        assert_accepted(stack, &error);
        assert_int_equal(stack->planes, sample.planes);
        assert_pixels(stack, &sample);
        stack_destroy(stack);
        free(sample.bytes.text);
    }
}

static void a_cut_is_refused_unless_a_header_starts_there(void **state) {
    (void)state;
    for (int i = 0; i < FILES; i++) {
        Sample sample;
        Error error;
        make_sample(&sample);
        const size_t length = (size_t)random_below(seed, (int)sample.bytes.length);
        Stack *stack = open_sample(&sample, length, &error);
        if (stack) {
            assert_int_equal(sample.ends[stack->planes], length);
            assert_pixels(stack, &sample);
        } else {
            assert_refused(false, &error, STATUS_INPUT, "sample.edf is truncated");
        }
        stack_destroy(stack);
        free(sample.bytes.text);
    }
}

static void any_info_file_gives_its_values(void **state) {
    (void)state;
    static const char *const keys[ESRF_FIELDS] = {
        [ESRF_VIEWS] = "tomo_n",           [ESRF_FLAT_INTERVAL] = "ref_on", [ESRF_FLATS] = "ref_n",
        [ESRF_DARKS] = "dark_n",           [ESRF_COLUMNS] = "Dim_1",        [ESRF_ROWS] = "Dim_2",
        [ESRF_RANGE_DEG] = "ScanRange",    [ESRF_ENERGY_KEV] = "Energy",    [ESRF_DISTANCE_MM] = "Distance",
        [ESRF_PIXEL_SIZE_UM] = "PixelSize"};
    for (int i = 0; i < FILES; i++) {
        double expected[ESRF_FIELDS] = {0};
        Item items[ESRF_FIELDS];
        for (int field = 0; field < ESRF_FIELDS; field++) {
            const double scale = field < ESRF_RANGE_DEG ? 1 : field == ESRF_RANGE_DEG && i % 2 ? -0.37 : 0.37;
            if (random_below(seed, 4)) expected[field] = scale * (1 + random_below(seed, 9999));
            items[field] = number_item(keys[field], expected[field] ? expected[field] : -1);
        }
        FILE *file = fopen("scan.info", "w");
        assert_non_null(file);
        fputs(ANY_OF("", u8"\ufeff", "# remark = 1\n"), file);
        print_items(file, items, ESRF_FIELDS, ANY_OF("\n", "\r\n", "\r", "\n\n", " # remark\n"));
        assert_int_equal(fclose(file), 0);
        EsrfDescription description = {0};
        Error error;
        assert_accepted(esrf_read_info("scan.info", &description, &error), &error);
        assert_memory_equal(description.values, expected, sizeof expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_sound_file_gives_its_pixels),
                                       cmocka_unit_test(a_cut_is_refused_unless_a_header_starts_there),
                                       cmocka_unit_test(any_info_file_gives_its_values)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
