/* The tables of the beam, phase and ring corrections. */
#include <stdlib.h>

#include "plan/angles.h"
#include "plan/parts.h"

/* The bins that any of the ranges hold wholly. */
static bool plan_air_columns(Plan *plan, Error *error) {
    const RangeList *list = &plan->settings.correction.air_columns;
    const Selection *selection = &plan->selection;
    Corrections *corrections = &plan->corrections;
    corrections->air_columns = allocate(selection->width, sizeof(int), error);
    bool *is_air = allocate(plan->scan->columns, sizeof(bool), error);
    bool ok = corrections->air_columns && is_air;
    for (int i = 0; ok && i < list->count; i++) {
        Span span;
        ok = resolve_range(list->ranges[i], plan->scan->columns, "correction.air_columns", "columns of the detector",
                           &span, error);
        for (int64_t column = span.first; ok && column < span.end; column += list->ranges[i].step)
            is_air[column] = true;
    }
    for (int bin = 0; ok && bin < selection->width; bin++) {
        bool whole = true;
        for (int i = 0; i < selection->binning; i++)
            whole = whole && is_air[selection->first_column + bin * selection->binning + i];
        if (whole) corrections->air_columns[corrections->air_count++] = bin;
    }
    free(is_air);
    if (ok && corrections->air_count == 0)
        return FAIL(error, STATUS_USAGE, "correction.air_columns holds no whole bin inside input.columns; widen it");
    return ok;
}

/* Along one axis the kernel decays as exp(-|y| / decay), with decay = sqrt(strength) / (2 pi). Nine of those leave
 * 1e-4 of it outside; sixteen pixels more cover the ripple of a kernel that is narrower than a pixel. */
static bool plan_paganin(Plan *plan, Error *error) {
    const GeometrySettings *geometry = &plan->settings.geometry;
    const char *missing = !(geometry->energy_kev > 0)                ? "energy_kev"
                          : !(geometry->propagation_distance_mm > 0) ? "propagation_distance_mm"
                          : !(geometry->pixel_size_um > 0)           ? "pixel_size_um"
                                                                     : NULL;
    if (missing)
        return FAIL(error, STATUS_USAGE, "phase.method = paganin needs geometry.%s, which %s does not state; set it",
                    missing, plan->settings.input.path);
    const double wavelength_um = 1.239841984e-3 / geometry->energy_kev,
                 pixel_um = geometry->pixel_size_um * plan->selection.binning;
    const double strength = M_PI * wavelength_um * geometry->propagation_distance_mm * 1e3 *
                            plan->settings.phase.delta_beta / (pixel_um * pixel_um);
    const double decay = sqrt(strength) / (2 * M_PI);
    if (!(decay <= 2000))
        return FAIL(error, STATUS_USAGE,
                    "Paganin's filter would blur over %.3g pixels; check phase.delta_beta and the units of the energy, "
                    "distance and pixel size",
                    decay);
    plan->corrections.phase_strength = (float)strength;
    plan->corrections.phase_margin = (int)ceil(9 * decay) + 16;
    return true;
}

/* The approximation at `levels` of the undecimated db4 transform: the product over the levels of |H(2^level w)|^2,
 * where |H|^2 is the half-band filter below. */
static bool plan_wavelet(int levels, Taps *taps, Error *error) {
    static const double half_band[8] = {2048, 1225, 0, -245, 0, 49, 0, -5};
    taps->radius = 7 * ((1 << levels) - 1);
    const int count = 2 * taps->radius + 1;
    taps->values = allocate(count, sizeof(float), error);
    float *previous = allocate(count, sizeof(float), error);
    const bool ok = taps->values && previous;
    if (ok) taps->values[taps->radius] = 1;
    for (int level = 0; ok && level < levels; level++) {
        for (int i = 0; i < count; i++) previous[i] = taps->values[i];
        for (int i = 0; i < count; i++) {
            double sum = 0;
            for (int k = -7; k <= 7; k++) {
                const int from = i + k * (1 << level);
                if (from >= 0 && from < count) sum += half_band[abs(k)] / 4096 * previous[from];
            }
            taps->values[i] = (float)sum;
        }
    }
    free(previous);
    return ok;
}

/* Cosines over the views in order of angle. Harmonic k makes k/2 cycles in the scan, and is damped by a Gaussian of
 * `sigma` cycles. With sigma 0 only the mean view is left. */
static bool plan_harmonics(Plan *plan, double sigma, Error *error) {
    Corrections *corrections = &plan->corrections;
    const int views = plan->selection.views, harmonics = (int)fmin(1 + ceil(8 * sigma), views);
    corrections->harmonics = harmonics;
    corrections->analysis = allocate((int64_t)views * harmonics, sizeof(float), error);
    corrections->synthesis = allocate((int64_t)views * harmonics, sizeof(float), error);
    const bool in_sequence = turns_scanned(plan->selection.angles, views) > 0;
    Direction *directions = sort_directions(plan->selection.angles, views, 2 * M_PI, error);
    const bool ok = corrections->analysis && corrections->synthesis && directions;
    for (int64_t k = 0; ok && k < harmonics; k++) {
        const double share = k ? 2 * exp(-(double)(k * k) / (8 * sigma * sigma)) : 1;
        for (int rank = 0; rank < views; rank++) {
            const int64_t view = in_sequence ? rank : directions[rank].view;
            const double cosine = cos(M_PI * (double)k * (rank + 0.5) / views);
            corrections->analysis[k * views + view] = (float)(cosine / views);
            corrections->synthesis[view * harmonics + k] = (float)(-share * cosine);
        }
    }
    free(directions);
    return ok;
}

/* A filter of fixed width would take a narrow detector's sample for stripes. */
static bool plan_rings(Plan *plan, Error *error) {
    CorrectionSettings *settings = &plan->settings.correction;
    const int width = plan->selection.width;
    if (settings->rings_width_px == 0) settings->rings_width_px = clamp_int(width / 48 | 1, 5, 21);
    if (settings->rings_levels == 0) settings->rings_levels = width < 200 ? 2 : width < 800 ? 3 : 4;
    if (settings->rings == RINGS_NONE) return true;
    if (settings->rings != RINGS_WAVELET) return plan_harmonics(plan, 0, error);
    return plan_harmonics(plan, settings->rings_sigma, error) &&
           plan_wavelet(settings->rings_levels, &plan->corrections.wavelet_low_pass, error);
}

bool plan_corrections(Plan *plan, Error *error) {
    const CorrectionSettings *settings = &plan->settings.correction;
    const PhaseSettings *phase = &plan->settings.phase;
    Corrections *corrections = &plan->corrections;
    corrections->beam =
        settings->beam == BEAM_BORDERS || (plan->scan->values == VALUES_COUNTS && plan->references.flat_count == 0);
    if (corrections->beam) plan->settings.correction.beam = BEAM_BORDERS;
    if (corrections->beam && settings->air_columns.count && !plan_air_columns(plan, error)) return false;
    if (phase->method == PHASE_PAGANIN && !plan_paganin(plan, error)) return false;
    if (sharpens(phase) && !gaussian_taps(phase->unsharp_sigma_px, 1e-4, &corrections->unsharp, error)) return false;
    return plan_rings(plan, error);
}
