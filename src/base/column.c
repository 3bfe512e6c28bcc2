#include "base/column.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

/* What the file as a whole says about its commas. Line numbers are of the first such line, or 0. */
typedef struct {
    int line_of_form[NUMBER_DOUBTFUL + 1];
    bool numbered;       /* every line so far could be "index,value" */
    bool fractions_vary; /* after the comma */
    long first_fraction;
} Commas;

/* #N/A, #DIV/0!, #NAME? and their translations: a number that is missing, which must not pass for a comment. */
static bool is_spreadsheet_error(const char *line) {
    const size_t length = *line == '#' ? 1 + strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    return length > 2 &&
           (line[length] == '!' || line[length] == '?' || strncmp(line, "#N/", 3) == 0 || strcmp(line, "#NV") == 0);
}

/* A semicolon before a number separates the columns of a spreadsheet, so it starts no comment. */
static void cut_comment(char *line) {
    for (char *at = line; *at; at++) {
        const bool semicolon = *at == ';' && (at == line || !number_starts(at + 1 + (at[1] == '"')));
        if (semicolon || *at == '#' || (at == line && *at == '%') || strncmp(at, "//", 2) == 0) {
            *at = '\0';
            return;
        }
    }
}

/* Without its comment, and without the quotes and empty cells that a spreadsheet adds. */
static char *bare_cell(char *line) {
    if (!is_spreadsheet_error(line)) cut_comment(line);
    line = text_trim(line);
    size_t length = strlen(line);
    while (length > 0 && line[length - 1] == ',') line[--length] = '\0';
    if (length >= 2 && (*line == '"' || *line == '\'') && line[length - 1] == *line) {
        line[length - 1] = '\0';
        line++;
    }
    return text_trim(line);
}

static bool is_title(const char *cell) {
    char *end = NULL;
    const bool not_finite = !isfinite(strtod(cell, &end)) && !*end;
    bool has_letter = false, has_digit = false;
    for (const char *at = cell; *at; at++) {
        has_letter = has_letter || isalpha((unsigned char)*at);
        has_digit = has_digit || isdigit((unsigned char)*at);
    }
    return !number_starts(cell) && !not_finite && *cell != '#' && (has_letter || !has_digit);
}

static bool refuse_cell(const Column *column, const char *cell, Error *error) {
    if (column->count == 0 && is_title(cell))
        return FAIL(
            error, STATUS_INPUT,
            "'%s' is not a number, and only one title line may stand above the numbers; put # before the others",
            text_excerpt(cell).text);
    for (const char *at = cell; number_starts(cell) && *at; at++)
        if (strchr("\t,;", *at) || (*at == ' ' && number_starts(at + 1)))
            return FAIL(error, STATUS_INPUT, "'%s' holds more than one column; write one number a line",
                        text_excerpt(cell).text);
    return FAIL(error, STATUS_INPUT,
                "'%s' is not a finite number; write one plain number a line, and # before a remark",
                text_excerpt(cell).text);
}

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
    const char *title_comma = strchr(column->title, ',');
    const bool two_titles = title_comma && title_comma[1] != ' ' && !lines[NUMBER_WHOLE];
    if (lines[NUMBER_POINT])
        return FAIL(error, STATUS_INPUT,
                    "%s:%d: a decimal comma, but line %d has a decimal point; use points throughout", path, line,
                    lines[NUMBER_POINT]);
    if (two_titles || (commas->numbered && commas->fractions_vary && column->count > 2))
        return FAIL(error, STATUS_INPUT,
                    "%s:%d: the commas could mark decimals or separate two columns; keep one column, with decimal "
                    "points",
                    path, line);
    if (!lines[NUMBER_COMMA])
        return FAIL(error, STATUS_INPUT, "%s:%d: the comma could mark decimals or thousands; use decimal points", path,
                    line);
    return true;
}

static bool add_cell(Column *column, Commas *commas, const char *cell, int line, Error *error) {
    if (line == 1 && strncmp(cell, "sep=", 4) == 0) return true; /* a hint to spreadsheets */
    if (column->count == 0 && !column->title[0] && is_title(cell)) {
        snprintf(column->title, sizeof column->title, "%s", cell);
        return true;
    }
    if (column->count == MAX_FRAMES)
        return FAIL(error, STATUS_INPUT, "more than %d numbers; check the path", MAX_FRAMES);
    const NumberForm form = number_scan(cell, &column->values[column->count]);
    if (form == NUMBER_INVALID) return refuse_cell(column, cell, error);
    note_commas(commas, column, cell, form, line);
    column->count++;
    return true;
}

static bool parse_column(const char *path, char *text, Column *column, Error *error) {
    column->values = allocate(min_int64((int64_t)strlen(text) / 2 + 1, MAX_FRAMES), sizeof *column->values, error);
    if (!column->values) return false;
    Commas commas = {.numbered = true};
    int number = 1;
    for (char *line; (line = text_next_line(&text)); number++) {
        const char *cell = bare_cell(line);
        if (*cell && !add_cell(column, &commas, cell, number, error)) {
            error_prefix(error, "%s:%d", path, number);
            return false;
        }
    }
    if (column->count == 0) return FAIL(error, STATUS_INPUT, "%s: holds no numbers; write one number a line", path);
    return check_commas(path, &commas, column, error);
}

bool column_read(const char *path, Column *column, Error *error) {
    *column = (Column){0};
    char *text = text_read(path, 128 * MEBIBYTE, STATUS_INPUT, error);
    const bool read = text && parse_column(path, text, column, error);
    free(text);
    if (read) return true;
    free(column->values);
    *column = (Column){0};
    return false;
}
