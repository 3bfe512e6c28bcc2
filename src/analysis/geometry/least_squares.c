#include "analysis/geometry/least_squares.h"

#include <math.h>

/* Gauss-Jordan. The matrix is positive semidefinite, so it needs no pivoting. */
bool least_squares_solve(const LeastSquares *system, const double *right, double *solution) {
    LeastSquares work = *system;
    const int count = work.unknowns;
    for (int i = 0; i < count; i++) solution[i] = right[i];
    for (int i = 0; i < count; i++) {
        const double pivot = work.matrix[i][i], scale = pivot > 1e-10 * system->matrix[i][i] ? 1 / pivot : 0;
        for (int j = 0; j < count; j++) work.matrix[i][j] *= scale;
        solution[i] *= scale;
        for (int other = 0; other < count; other++) {
            const double factor = other == i ? 0 : work.matrix[other][i];
            for (int j = 0; j < count; j++) work.matrix[other][j] -= factor * work.matrix[i][j];
            solution[other] -= factor * solution[i];
        }
    }
    double sum = 0;
    for (int i = 0; i < count; i++) sum += solution[i];
    return isfinite(sum);
}

double least_squares_form(const LeastSquares *system, const double *left, const double *right) {
    double sum = 0;
    for (int i = 0; i < system->unknowns; i++)
        for (int j = 0; j < system->unknowns; j++) sum += left[i] * system->matrix[i][j] * right[j];
    return sum;
}
