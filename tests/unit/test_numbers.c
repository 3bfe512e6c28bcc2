/* Numbers and ranges: examples, and seeded properties. */
#include "scratch_files.h"

#include <math.h>
#include <regex.h>

#include "base/number.h"
#include "base/text.h"
#include "params/ranges.h"

static void numbers_read_as_typed(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"010", 10},  {"1e3", 1000}, {"1,5", 1.5},       {"0,125", 0.125},      {"1024,125", 1024.125},
                 {"+.5", 0.5}, {"5.", 5},     {"-2.5E-1", -0.25}, {u8"\u22123.5", -3.5}, {"1,250e2", 125},
                 {"-0", 0},    {"1.500", 1.5}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        double value = NAN;
        Error error;
        assert_accepted(number_parse(cases[i].text, &value, &error), &error);
        assert_memory_equal(&value, &cases[i].value, sizeof value);
    }
}

static void other_texts_are_no_numbers(void **state) {
    (void)state;
    static const char *const texts[] = {"",    "nan", "inf", "-inf",  "1e999", "0x10", "1e", "1.2.3",   "1 2",
                                        "12a", "--1", ".",   "1,2,3", ",5",    "5,",   " 1", "1,000.5", "1_000"};
    double value = 0;
    Error error;
    for (int i = 0; i < COUNT_OF(texts); i++)
        assert_refused(number_parse(texts[i], &value, &error), &error, STATUS_USAGE, "not a number");
    assert_refused(number_parse("1,500", &value, &error), &error, STATUS_USAGE, "decimals or thousands");
}

static void whole_numbers_are_never_rounded_or_wrapped(void **state) {
    (void)state;
    static const char *const refused[] = {"1.5", "1,5", "2,000", "2.000", "1e-1", "4294967297", "-2147483649", "1e10"};
    int value = 0;
    Error error;
    for (int i = 0; i < COUNT_OF(refused); i++)
        assert_refused(number_parse_int(refused[i], &value, &error), &error, STATUS_USAGE, refused[i]);
    assert_true(number_parse_int("1e3", &value, &error) && value == 1000);
    assert_true(number_parse_int("010", &value, &error) && value == 10);
    assert_true(number_parse_int("2048.0", &value, &error) && value == 2048);
}

static void any_number_reads_back_to_its_bits(void **state) {
    (void)state;
    unsigned short seed[3] = {1};
    for (int i = 0; i < 20000; i++) {
        const double value = ldexp(erand48(seed) - 0.5 + 0x1p-53, random_below(seed, 2000) - 1000);
        double back = NAN;
        Error error;
        assert_accepted(number_parse(number_format(value).text, &back, &error), &error);
        assert_true(back == value);
    }
    assert_string_equal(number_format(295.1).text, "295.1");
    assert_string_equal(number_format(100).text, "100");
}

static void random_texts_are_numbers_exactly_when_the_grammar_says(void **state) {
    (void)state;
    regex_t grammar;
    assert_int_equal(regcomp(&grammar, "^[-+]?([0-9]+([.][0-9]*|,[0-9]+)?|[.][0-9]+)([eE][-+]?[0-9]+)?$", REG_EXTENDED),
                     0);
    static const char alphabet[] = "0011259.,-+eEx n";
    unsigned short seed[3] = {2};
    int accepted = 0;
    for (int i = 0; i < 50000; i++) {
        char text[8] = "";
        for (int k = random_below(seed, 7); k >= 0; k--) text[k] = alphabet[random_below(seed, sizeof alphabet - 1)];
        double value = NAN;
        const bool scanned = number_scan(text, &value) != NUMBER_INVALID;
        const bool grammatical = regexec(&grammar, text, 0, NULL, 0) == 0;
        if (strchr(text, ',')) *strchr(text, ',') = '.';
        if (scanned != (grammatical && isfinite(strtod(text, NULL)))) fail_msg("'%s'", text);
        assert_true(!scanned || value == strtod(text, NULL));
        accepted += scanned;
    }
    regfree(&grammar);
    assert_true(accepted > 5000);
}

static void bad_ranges_name_their_fault(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"5:5", "empty"},       {"9:3", "empty"},          {":0", "empty"},          {"-1", "negative"},
        {"0:-1", "negative"},   {"::-1", "negative"},      {"::0", "step is 0"},     {"1:2:3:4", "two colons"},
        {"10-20", "'10-20'"},   {"1.5:3", "whole number"}, {"2147483646", "beyond"}, {"0:99999999999", "out of range"},
        {"1,,2", "empty item"}, {",1", "empty item"},      {"1;2", "whole number"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[32];
        RangeList list;
        Error error;
        snprintf(text, sizeof text, "%s", cases[i][0]);
        assert_refused(range_list_parse(text, false, &list, &error), &error, STATUS_USAGE, cases[i][1]);
    }
}

/* A random range, typed in one of the ways that mean it. */
static Range type_range(unsigned short seed[3], FILE *stream) {
    const int start = random_below(seed, 3) ? random_below(seed, 100000) : 0, length = random_below(seed, 4);
    const Range range = {start, length ? start + length * length : RANGE_OPEN, 1 + random_below(seed, 3), false};
    const bool open = range.stop == RANGE_OPEN;
    const char *colon = start && !open && range.step == 1 && random_below(seed, 2) ? " : " : ":";
    if (start || length == 1 || random_below(seed, 2)) fprintf(stream, "%0*d", random_below(seed, 7), start);
    if (length == 1 && range.step == 1 && random_below(seed, 2)) return range;
    fputs(colon, stream);
    if (!open) fprintf(stream, "%d", range.stop);
    if (range.step > 1 || random_below(seed, 2)) fprintf(stream, ":%d", range.step);
    return range;
}

static void assert_list_reads_as(TextBuilder *builder, const RangeList *expected) {
    Error error;
    RangeList list;
    char *text = text_finish(builder, &error);
    assert_accepted(range_list_parse(text, false, &list, &error), &error);
    free(text);
    assert_int_equal(list.count, expected->count);
    for (int i = 0; i < list.count; i++) assert_memory_equal(&list.ranges[i], &expected->ranges[i], 3 * sizeof(int));
}

static void random_range_lists_read_as_meant_and_as_printed(void **state) {
    (void)state;
    static const char *const separators[] = {",", ", ", " , ", ",\t"};
    unsigned short seed[3] = {3};
    for (int round = 0; round < 3000; round++) {
        RangeList meant = {.count = 1 + random_below(seed, 6)};
        TextBuilder typed, printed;
        Error error;
        assert_true(text_begin(&typed, &error));
        assert_true(text_begin(&printed, &error));
        for (int i = 0; i < meant.count; i++) {
            fputs(i ? separators[random_below(seed, COUNT_OF(separators))] : "", typed.stream);
            meant.ranges[i] = type_range(seed, typed.stream);
            fputs(i ? ", " : "", printed.stream);
            range_print(&meant.ranges[i], printed.stream);
        }
        assert_list_reads_as(&typed, &meant);
        assert_list_reads_as(&printed, &meant);
    }
}

static void blanks_separate_ranges_except_beside_a_colon(void **state) {
    (void)state;
    char ends[] = "(:40 2000:)", before[] = "7 :40", after[] = "7: 40 50";
    RangeList list;
    Error error;
    assert_accepted(range_list_parse(ends, false, &list, &error), &error);
    assert_true(list.count == 2 && list.ranges[0].stop == 40 && list.ranges[1].start == 2000);
    assert_accepted(range_list_parse(before, false, &list, &error), &error);
    assert_true(list.count == 1 && list.ranges[0].start == 7 && list.ranges[0].stop == 40);
    assert_accepted(range_list_parse(after, false, &list, &error), &error);
    assert_true(list.count == 2 && list.ranges[0].stop == 40 && list.ranges[1].start == 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_as_typed),
        cmocka_unit_test(other_texts_are_no_numbers),
        cmocka_unit_test(whole_numbers_are_never_rounded_or_wrapped),
        cmocka_unit_test(any_number_reads_back_to_its_bits),
        cmocka_unit_test(random_texts_are_numbers_exactly_when_the_grammar_says),
        cmocka_unit_test(bad_ranges_name_their_fault),
        cmocka_unit_test(random_range_lists_read_as_meant_and_as_printed),
        cmocka_unit_test(blanks_separate_ranges_except_beside_a_colon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
