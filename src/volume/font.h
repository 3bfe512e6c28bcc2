/* A small font for labels: digits, letters of one case, and the signs that numbers and file names need. */
#pragma once

#include <stdbool.h>

enum { GLYPH_WIDTH = 5, GLYPH_HEIGHT = 7 };

/* Any other character shows as a question mark. */
bool font_has_ink(char character, int x, int y);
