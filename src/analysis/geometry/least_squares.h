/* Linear least squares in a few unknowns, by the normal equations. */
#pragma once

#include <stdbool.h>

enum { MOST_UNKNOWNS = 5 };

typedef struct {
    int unknowns;
    double matrix[MOST_UNKNOWNS][MOST_UNKNOWNS], right[MOST_UNKNOWNS];
} LeastSquares;

/* One equation: the terms times the unknowns make `value`. */
static inline void least_squares_add(LeastSquares *system, const double *terms, double value) {
    for (int i = 0; i < system->unknowns; i++) {
        for (int j = 0; j < system->unknowns; j++) system->matrix[i][j] += terms[i] * terms[j];
        system->right[i] += terms[i] * value;
    }
}

/* matrix x solution = right. An unknown that the equations leave open becomes 0. False if a result is not finite. */
bool least_squares_solve(const LeastSquares *system, const double *right, double *solution);

/* left' x matrix x right. */
double least_squares_form(const LeastSquares *system, const double *left, const double *right);
