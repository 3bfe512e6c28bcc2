/* Cuts a text file of numbers into its title, lines and cells, as people and spreadsheets write them. */
#pragma once

#include "base/error.h"

/* A line, or one cell of it. The text lies within that of the file. */
typedef struct {
    char *text;
    int line;
} Cell;

/* The caller allocates `cells`, with room for every number that the file can hold, up to MAX_FRAMES. */
typedef struct {
    const char *path; /* for messages */
    Cell *cells;
    int count;
} Cells;

/* Adds the lines of `text` without their comments, and sets `*title` to the line above the numbers, or "". */
bool cells_add_lines(Cells *lines, char *text, const char **title, Error *error) MUST_CHECK;

/* Adds the cells of one line. They end at semicolons if it has any, else at blanks or commas. */
bool cells_add_row(Cells *cells, Cell row, Error *error) MUST_CHECK;
