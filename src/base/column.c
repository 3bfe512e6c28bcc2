#include "base/column.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cells.h"
#include "base/number.h"
#include "base/text.h"

/* What the file as a whole says about its commas. Line numbers are of the first such line, or 0. */
typedef struct {
    int line_of_form[NUMBER_DOUBTFUL + 1];
    bool numbered;       /* every line so far could be "index,value" */
    bool fractions_vary; /* after the comma */
    long first_fraction;
} Commas;

static void note_commas(Commas *commas, const Column *column, const char *cell, NumberForm form, int line) {
    if (!commas->line_of_form[form]) commas->line_of_form[form] = line;
    const char *comma = strchr(cell, ',');
    const double first = floor(column->values[0]), index = floor(column->values[column->count]);
    const bool padded = comma && comma[1] == '0' && isdigit((unsigned char)comma[2]);
    commas->numbered = commas->numbered && comma && !padded && first <= 1 && index == first + column->count;
    if (!commas->numbered) return;
    const long fraction = strtol(comma + 1, NULL, 10);
    if (column->count == 0) commas->first_fraction = fraction;
    commas->fractions_vary = commas->fractions_vary || fraction != commas->first_fraction;
}

/* A decimal comma stands only where it can mean nothing else. */
static bool check_commas(const char *path, const Commas *commas, const Column *column, Error *error) {
    const int *lines = commas->line_of_form;
    const int line = lines[NUMBER_COMMA] ? lines[NUMBER_COMMA] : lines[NUMBER_DOUBTFUL];
    if (!line) return true;
    if (lines[NUMBER_POINT])
        return FAIL(error, STATUS_INPUT,
                    "%s:%d: a decimal comma, but line %d has a decimal point; use points throughout", path, line,
                    lines[NUMBER_POINT]);
    if (commas->numbered && commas->fractions_vary && column->count > 2)
        return FAIL(error, STATUS_INPUT,
                    "%s:%d: the commas could mark decimals or separate two columns; keep one column, with decimal "
                    "points",
                    path, line);
    if (!lines[NUMBER_COMMA])
        return FAIL(error, STATUS_INPUT, "%s:%d: the comma could mark decimals or thousands; use decimal points", path,
                    line);
    return true;
}

/* Reads every `step`th cell, from the one at `first`. */
static bool read_numbers(const Cells *cells, int first, int step, Column *column, Error *error) {
    column->values = allocate(cells->count, sizeof *column->values, error);
    if (!column->values) return false;
    Commas commas = {.numbered = true};
    for (int i = first; i < cells->count; i += step, column->count++) {
        const Cell *cell = &cells->cells[i];
        const NumberForm form = number_scan(cell->text, &column->values[column->count]);
        if (form == NUMBER_INVALID)
            return FAIL(error, STATUS_INPUT,
                        "%s:%d: '%s' is not a finite number; write one plain number a line, and # before a remark",
                        cells->path, cell->line, text_excerpt(cell->text).text);
        note_commas(&commas, column, cell->text, form, cell->line);
    }
    return check_commas(cells->path, &commas, column, error);
}

static bool holds_several_numbers(const char *line) {
    double ignored = 0;
    if (number_scan(line, &ignored) != NUMBER_INVALID || !number_starts(line)) return false;
    for (const char *at = line; *at; at++)
        if (strchr("\t,;", *at) || (*at == ' ' && number_starts(at + 1))) return true;
    return false;
}

/* The first line of several cells, or 0. "5,10" is one number, unless it stands below a title such as "view,angle". */
static int find_wide_line(const Cells *lines, const char *title) {
    const char *comma = strchr(title, ',');
    bool commas_divide = comma && comma[1] != ' ';
    for (const Cell *line = lines->cells; line < lines->cells + lines->count; line++) {
        if (holds_several_numbers(line->text)) return line->line;
        commas_divide = commas_divide && strchr(line->text, ',');
    }
    return commas_divide ? lines->cells[0].line : 0;
}

static bool counts_rows(const Column *column) {
    const double first = column->values[0];
    for (int i = 0; i < column->count; i++)
        if (column->values[i] != first + i) return false;
    return first == 0 || first == 1;
}

/* From 90 to 400 rows, the count could itself be angles in steps of 1 degree, beside a time or a current. The other
 * column must then show that it holds the angles, by covering a half or full turn in degrees or radians. */
static bool could_be_the_wrong_column(const Column *column) {
    static const double turns[] = {180, 360, M_PI, 2 * M_PI};
    const double span = fabs(column->values[column->count - 1] - column->values[0]);
    for (int i = 0; i < COUNT_OF(turns); i++)
        if (fabs(span / turns[i] - 1) < 0.02) return false;
    return column->count >= 90 && column->count <= 400 && !counts_rows(column);
}

/* Of two columns, keeps the one that does not count the rows. */
static bool read_pairs(const Cells *cells, Column *column, Error *error) {
    Column left = {0}, right = {0};
    bool read = read_numbers(cells, 0, 2, &left, error) && read_numbers(cells, 1, 2, &right, error);
    Column *kept = read && counts_rows(&left) ? &right : &left, *other = kept == &left ? &right : &left;
    if (read && (!counts_rows(other) || could_be_the_wrong_column(kept)))
        read = FAIL(error, STATUS_INPUT, "%s: holds two columns, and either could be meant; keep only one of them",
                    cells->path);
    column->values = kept->values;
    column->count = kept->count;
    free(other->values);
    return read;
}

static bool read_table(const Cells *lines, int wide_line, int side, Cells *cells, Column *column, Error *error) {
    for (int i = 0; i < lines->count; i++) {
        if (!cells_add_row(cells, lines->cells[i], error)) return false;
        const int width = cells->count - 2 * i;
        if (lines->count > 1 && width > 2)
            return FAIL(error, STATUS_INPUT, "%s:%d: holds %d columns; write one number a line", lines->path,
                        lines->cells[i].line, width);
        if (lines->count > 1 && width < 2)
            return FAIL(error, STATUS_INPUT,
                        "%s:%d: holds more than one column, but line %d does not; write one number a line", lines->path,
                        wide_line, lines->cells[i].line);
    }
    if (side != ANY_SIDE) return read_numbers(cells, side, 2, column, error);
    return lines->count == 1 ? read_numbers(cells, 0, 1, column, error) : read_pairs(cells, column, error);
}

static bool parse_column(const char *path, char *text, int side, Column *column, Error *error) {
    const int64_t room = min_int64((int64_t)strlen(text) + 1, MAX_FRAMES);
    Cells lines = {.path = path, .cells = allocate(room, sizeof(Cell), error)};
    Cells cells = {.path = path, .cells = allocate(room, sizeof(Cell), error)};
    const char *title = "";
    bool read = lines.cells && cells.cells && cells_add_lines(&lines, text, &title, error);
    snprintf(column->title, sizeof column->title, "%s", title);
    const int wide_line = read ? find_wide_line(&lines, title) : 0;
    if (read && side != ANY_SIDE && (!wide_line || lines.count == 1))
        read = FAIL(error, STATUS_INPUT, "%s: holds one column, where two are needed", path);
    read = read && (wide_line ? read_table(&lines, wide_line, side, &cells, column, error)
                              : read_numbers(&lines, 0, 1, column, error));
    free(lines.cells);
    free(cells.cells);
    return read;
}

bool column_read_of_two(const char *path, int side, Column *column, Error *error) {
    *column = (Column){0};
    char *text = text_read(path, 128 * MEBIBYTE, STATUS_INPUT, error);
    const bool read = text && parse_column(path, text, side, column, error);
    free(text);
    if (read) return true;
    free(column->values);
    *column = (Column){0};
    return false;
}

bool column_read(const char *path, Column *column, Error *error) {
    return column_read_of_two(path, ANY_SIDE, column, error);
}
