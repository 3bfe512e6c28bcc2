/* Comments in the parameter files that recon prints. */
#pragma once

#include <stdio.h>

/* Wraps, so that no line is too long for a parameter file, and keeps foreign text from leaving the comment. */
void print_comment(FILE *stream, const char *lead, const char *text);
