/* Text columns as people save them. */
#include "scratch_files.h"

#include "base/column.h"

static void assert_column(const char *path, const double expected[3], const char *title) {
    Column column;
    Error error;
    assert_accepted(column_read(path, &column, &error), &error);
    assert_int_equal(column.count, 3);
    assert_memory_equal(column.values, expected, 3 * sizeof *expected);
    assert_string_equal(column.title, title);
    free(column.values);
}

static const double CLEAN[] = {0, -1.5, 180};

static void every_spelling_gives_the_clean_numbers(void **state) {
    (void)state;
    static const char *const texts[] = {
        "0\n-1.5\n180\n",
        "0\n-1.5\n180",
        u8"\ufeff0\r\n-1.5\r\n180\r\n",
        "0\r-1.5\r180\r\x1a",
        "\n\t0 \n\n  -1.5\t\n+1.8e2\n\n\n",
        "# theta\n0 # first\n; remark\n-1.5 ; second\n% remark\n180// last\n",
        "\"0\"\n\"-1,5\"\n'180'\n",
        "sep=;\n0;;\n-1,5;;\n;;\n180;;\n",
        "0,,\n-1.5,,\n,,\n180,,\n",
        "0,000\n-1,500\n180,000\n",
        u8"\u00a00\n\u22121.5\u00a0\n180\n",
        "# \xb0 in Latin-1\n0\n-1.5\n180\n",
        "0,-1.5,180\n",
        "0, -1.5, 180,\n",
        "[0, -1.5, 1.8e2]",
        "0  -1,5\t180",
        "0;-1,5;180",
        "0 0\n1   -1.5\n2\t180 # last\n",
        "1,0\r\n2,-1.5\r\n3,180\r\n",
        "\"0\",\"0\"\n\"1\",\"-1.5\"\n\"2\",\"180\"\n",
        "0;0,0\n1;-1,5\n2;180,0\n",
        "0, 0\n-1.5, 1\n180, 2\n",
    };
    for (int i = 0; i < COUNT_OF(texts); i++) assert_column(write_text("a.txt", texts[i]), CLEAN, "");
    assert_column(write_text("a.txt", "# scan 7\nAngle (deg)\n\n0\n-1.5\n180\n"), CLEAN, "Angle (deg)");
    assert_column(write_text("a.txt", "0,0\n1,0\n2,0\n"), (double[]){0, 1, 2}, "");
    assert_column(write_text("a.txt", "view,angle\n0,0\n1,2\n2,4\n"), (double[]){0, 2, 4}, "view,angle");
}

static bool read_numbered(int rows, double step, Column *column, Error *error) {
    FILE *file = fopen("a.txt", "w");
    assert_non_null(file);
    for (int i = 0; i < rows; i++) fprintf(file, "%d %.17g\n", i, i * step);
    fclose(file);
    return column_read("a.txt", column, error);
}

static void row_numbers_that_could_be_degrees_need_a_turn_beside_them(void **state) {
    (void)state;
    static const struct {
        int rows;
        double step;
    } clear[] = {{180, 1}, {120, 1}, {360, 0.5}, {181, -2}, {180, 0.017453}, {1200, 0.1}, {48, 2.5}};
    Column column;
    Error error;
    for (int i = 0; i < COUNT_OF(clear); i++) {
        assert_accepted(read_numbered(clear[i].rows, clear[i].step, &column, &error), &error);
        assert_true(column.count == clear[i].rows && column.values[7] == 7 * clear[i].step);
        free(column.values);
    }
    assert_refused(read_numbered(180, 0.3, &column, &error), &error, STATUS_INPUT, "either could be meant");
}

static void wide_encodings_are_recognised(void **state) {
    (void)state;
    static const char text[] = "0\r\n-1.5\r\n180";
    static const struct {
        size_t width;
        bool big_endian, marked;
    } forms[] = {{2, false, true}, {2, true, true},  {2, false, false},
                 {2, true, false}, {4, false, true}, {4, true, true}};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        unsigned char bytes[4 * sizeof text];
        size_t length = 0;
        for (int k = forms[i].marked ? -1 : 0; k < (int)strlen(text); k++) {
            const unsigned code = k < 0 ? 0xfeff : (unsigned)text[k];
            for (size_t b = 0; b < forms[i].width; b++)
                bytes[length++] = (unsigned char)(code >> 8 * (forms[i].big_endian ? forms[i].width - 1 - b : b));
        }
        assert_column(write_bytes("a.txt", bytes, length), CLEAN, "");
    }
}

static void faults_name_the_line_and_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "a.txt: holds no numbers"},
        {"theta\n# nothing\n", "a.txt: holds no numbers"},
        {"0\r\n1\r\nend\r\n", "a.txt:3: 'end' is not a finite number"},
        {"scan\ntheta\n0\n", "a.txt:2: 'theta' is not a number, and only one title line"},
        {"1\n#N/A\n0\n", "a.txt:2: '#N/A' is not a finite number"},
        {"#DIV/0!\n1\n", "a.txt:1: '#DIV/0!' is not a finite number"},
        {"(7.5)\n1\n", "a.txt:1: '(7.5)' is not a finite number"},
        {"7.5,checked\n", "a.txt:1: 'checked' is not a finite number"},
        {"nan\n1\n", "a.txt:1: 'nan' is not a finite number"},
        {"0\n1e999\n", "a.txt:2: '1e999' is not a finite number"},
        {"0x\n1\n", "a.txt:1: '0x' is not"},
        {"0,,1.5\n", "a.txt:1: '' is not a finite number"},
        {"0 0.0\n2 0.5\n", "a.txt: holds two columns, and either could be meant"},
        {"0 0.0 7\n1 0.5 7\n", "a.txt:1: holds 3 columns"},
        {"0\n0.5 1\n", "a.txt:2: holds more than one column, but line 1 does not"},
        {"0 0.0\n1 nan\n", "a.txt:2: 'nan' is not a finite number"},
        {"0,0\n1,2\n2,4\n3,6\n", "separate two columns"},
        {"view,angle\n5,10\n7,14\n", "either could be meant"},
        {"0.5\n1,5\n", "a.txt:2: a decimal comma, but line 1 has a decimal point"},
        {"999\n1,000\n1,001\n", "a.txt:2: the comma could mark decimals or thousands"},
        {"{\\rtf1 0", "rich text"},
    };
    Column column;
    Error error;
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(column_read(write_text("a.txt", cases[i][0]), &column, &error), &error, STATUS_INPUT,
                       cases[i][1]);
    write_bytes("a.txt", "10\n\0\0\0\0", 7);
    assert_refused(column_read("a.txt", &column, &error), &error, STATUS_INPUT, "a.txt: is not a text file");
    write_bytes("a.txt",
                "\xff\xfe"
                "1\0"
                "2",
                5);
    assert_refused(column_read("a.txt", &column, &error), &error, STATUS_INPUT, "UTF-16");
    assert_refused(column_read("none.txt", &column, &error), &error, STATUS_INPUT, "none.txt: cannot be read: No such");
    assert_refused(column_read(".", &column, &error), &error, STATUS_INPUT, "is a folder");
    assert_null(column.values);
}

static void the_count_is_limited_only_by_the_frames(void **state) {
    (void)state;
    FILE *file = fopen("long.txt", "w");
    assert_non_null(file);
    for (int i = 0; i < MAX_FRAMES; i++) fputs("7\n", file);
    fflush(file);
    Column column;
    Error error;
    assert_accepted(column_read("long.txt", &column, &error), &error);
    assert_true(column.count == MAX_FRAMES && column.values[MAX_FRAMES - 1] == 7);
    free(column.values);
    fputs("7\n", file);
    fclose(file);
    assert_refused(column_read("long.txt", &column, &error), &error, STATUS_INPUT, "more than 1048576 numbers");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_clean_numbers),
        cmocka_unit_test(row_numbers_that_could_be_degrees_need_a_turn_beside_them),
        cmocka_unit_test(wide_encodings_are_recognised),
        cmocka_unit_test(faults_name_the_line_and_the_cause),
        cmocka_unit_test(the_count_is_limited_only_by_the_frames),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
