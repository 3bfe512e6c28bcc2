/* Gaussian kernels and the step sizes of total-variation denoising. */
#include "plan/parts.h"

bool gaussian_taps(double sigma, double epsilon, Taps *taps, Error *error) {
    taps->radius = (int)ceil(sigma * sqrt(-2 * log(epsilon)));
    taps->values = allocate(2 * taps->radius + 1, sizeof(float), error);
    if (!taps->values) return false;
    double sum = 0;
    for (int i = -taps->radius; i <= taps->radius; i++) sum += exp(-0.5 * (i / sigma) * (i / sigma));
    for (int i = -taps->radius; i <= taps->radius; i++)
        taps->values[i + taps->radius] = (float)(exp(-0.5 * (i / sigma) * (i / sigma)) / sum);
    return true;
}

bool plan_gaussian(Plan *plan, Error *error) {
    const DenoiseSettings *settings = &plan->settings.denoise;
    for (int axis = 0; settings->method == DENOISE_GAUSSIAN && axis < 3; axis++)
        if (!gaussian_taps(settings->gaussian_sigma_px[axis], settings->gaussian_epsilon, &plan->gaussian[axis], error))
            return false;
    return true;
}

int plan_denoise_reach(const Plan *plan, int axis) {
    switch (plan->settings.denoise.method) {
    case DENOISE_TV: return plan->settings.denoise.tv_iterations + 1;
    case DENOISE_GAUSSIAN: return plan->gaussian[axis].radius;
    default: return 0;
    }
}

/* tau sigma |grad|^2 = 1 throughout, and tau shrinks by theta = 1/sqrt(1 + 2 gamma tau), with gamma at most the data
 * term's convexity of 1. Neither has a unit, so convergence does not depend on the scale of the values. Pass 0 has
 * no primal update. */
void plan_tv_steps(const Plan *plan, TvStep *steps) {
    const DenoiseSettings *settings = &plan->settings.denoise;
    const double gamma = 0.5, weight = settings->tv_weight;
    double squared_norm = 0;
    for (int axis = 0; axis < (plan->selection.stack_height > 1 ? 3 : 2); axis++)
        squared_norm += 4 / (settings->spacing[axis] * settings->spacing[axis]);
    double tau = 1, pull = 0, theta = 0;
    for (int pass = 0; pass <= settings->tv_iterations; pass++) {
        steps[pass] = (TvStep){.pull = (float)pull, .theta = (float)theta};
        for (int axis = 0; axis < 3; axis++) {
            steps[pass].divergence[axis] = (float)fmin(weight / settings->spacing[axis], 1e30);
            steps[pass].gradient[axis] = (float)fmin(1 / (tau * squared_norm * weight * settings->spacing[axis]), 1e15);
        }
        pull = tau / (1 + tau);
        theta = 1 / sqrt(1 + 2 * gamma * tau);
        tau *= theta;
    }
}
