#include "base/cells.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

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

/* Without its comment, the quotes and empty cells that a spreadsheet adds, or the brackets of a list. */
static char *bare_cell(char *line) {
    if (!is_spreadsheet_error(line)) cut_comment(line);
    line = text_trim(line);
    size_t length = strlen(line);
    while (length > 0 && line[length - 1] == ',') line[--length] = '\0';
    if (length >= 2 && strchr("\"'[", *line) && line[length - 1] == (*line == '[' ? ']' : *line)) {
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

static bool add_cell(Cells *cells, Cell cell, Error *error) {
    if (cells->count == MAX_FRAMES)
        return FAIL(error, STATUS_INPUT, "%s:%d: more than %d numbers; check the path", cells->path, cell.line,
                    MAX_FRAMES);
    cells->cells[cells->count++] = cell;
    return true;
}

bool cells_add_lines(Cells *lines, char *text, const char **title, Error *error) {
    *title = "";
    int number = 1;
    for (char *line; (line = text_next_line(&text)); number++) {
        char *cell = bare_cell(line);
        if (!*cell || (number == 1 && strncmp(cell, "sep=", 4) == 0)) continue; /* a hint to spreadsheets */
        if (lines->count > 0 || !is_title(cell)) {
            if (!add_cell(lines, (Cell){.text = cell, .line = number}, error)) return false;
        } else if (**title) {
            return FAIL(error, STATUS_INPUT,
                        "%s:%d: '%s' is not a number, and only one title line may stand above the numbers; put # "
                        "before the others",
                        lines->path, number, text_excerpt(cell).text);
        } else {
            *title = cell;
        }
    }
    return lines->count > 0 || FAIL(error, STATUS_INPUT, "%s: holds no numbers; write one number a line", lines->path);
}

/* In "0,5 1,5" the commas mark decimals. In "0, 5" and "0,5,10" they end cells. */
static const char *separators_of(const char *row) {
    if (strchr(row, ';')) return ";";
    return strpbrk(row, " \t") && !strstr(row, ", ") && !strstr(row, ",\t") ? " \t" : ",";
}

bool cells_add_row(Cells *cells, Cell row, Error *error) {
    const char *separators = separators_of(row.text);
    while (row.text) {
        char *cell = text_trim(strsep(&row.text, separators));
        cell += *cell == '"';
        if (*cell && cell[strlen(cell) - 1] == '"') cell[strlen(cell) - 1] = '\0';
        if (!*cell && *separators == ' ') continue;
        if (!add_cell(cells, (Cell){.text = cell, .line = row.line}, error)) return false;
    }
    return true;
}
