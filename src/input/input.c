#include "input/input.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

static bool read_window(const char *path, Column *window, Heap *heap, Error *error) {
    if (!path[0]) return true;
    Column column;
    if (!column_read(path, &column, error) || !heap_keep(heap, column.values, error)) return false;
    *window = column;
    bool usable = column.count >= 2, passes = false;
    for (int i = 0; i < column.count; i++) {
        usable = usable && fabs(column.values[i]) <= 1e6;
        passes = passes || column.values[i] != 0;
    }
    if (usable && passes) return true;
    return FAIL(error, STATUS_INPUT,
                "%s: this is no filter window; give two or more values from frequency 0 to Nyquist, of about 1 where "
                "the filter passes",
                path);
}

static uint64_t hash_numbers(const int *numbers, int count, uint64_t seed) {
    return XXH3_64bits_withSeed(numbers, (size_t)count * sizeof *numbers, seed);
}

static void make_digests(Input *input) {
    const Selection *selection = &input->selection;
    const Column *window = &input->filter_window;
    const GeometrySettings *geometry = &input->settings->geometry;
    const size_t bytes = (size_t)selection->views * sizeof(double);
    XXH64_hash_t shifts = geometry->shifts[0] ? XXH3_64bits(selection->shifts, bytes) : 0;
    if (geometry->vertical_shifts[0]) shifts = XXH3_64bits_withSeed(selection->vertical_shifts, bytes, shifts);
    snprintf(input->side_files, sizeof input->side_files, "%016llx%016llx", (unsigned long long)shifts,
             (unsigned long long)XXH3_64bits(window->values, (size_t)window->count * sizeof(double)));

    const References *references = &input->references;
    uint64_t digest =
        XXH3_64bits_withSeed(input->scan->fingerprint, sizeof input->scan->fingerprint, references->method);
    digest = XXH3_64bits_withSeed(&references->open_beam, sizeof references->open_beam, digest);
    const float numbers[] = {(float)input->scan->flip, references->flat_scale, references->dark_scale,
                             references->dark_level};
    digest = XXH3_64bits_withSeed(numbers, sizeof numbers, digest);
    digest = hash_numbers(selection->frames, selection->views, digest);
    digest = hash_numbers(references->darks, references->dark_count, digest);
    digest = hash_numbers(references->flats, references->flat_count, digest);
    input->rows_digest = hash_numbers(references->series_ends, references->series_count, digest);
}

static bool check_units(const Input *input, Error *error) {
    if (input->settings->output.units != UNITS_PER_CM || input->pixel_size_um >= 1e-6 || input->scan->origin.per_cm)
        return true;
    return FAIL(error, STATUS_USAGE,
                "%s has no usable pixel size, which output.units = per_cm needs; set geometry.pixel_size_um",
                input->settings->input.path);
}

Input *input_create(const Settings *settings, const Scan *scan, Pool *pool, Error *error) {
    ChosenBeam beam;
    Input *input = beam_choose(settings, scan, &beam, error) ? allocate(1, sizeof *input, error) : NULL;
    if (!input) return NULL;
    const GeometrySettings *given = &settings->geometry;
    *input = (Input){.settings = settings,
                     .scan = scan,
                     .pool = pool,
                     .beam = beam.shape,
                     .source_distance_mm = beam.source_distance_mm,
                     .pixel_size_um = beam.pixel_size_um,
                     .energy_kev = given_or(given->energy_kev, scan->energy_kev),
                     .propagation_distance_mm = beam.propagation_distance_mm};
    if (check_units(input, error) && selection_make(settings, scan, &input->selection, &input->heap, error) &&
        read_window(settings->reconstruction.filter_file, &input->filter_window, &input->heap, error) &&
        references_choose(settings, scan, &input->selection, pool, &input->references, &input->heap, error)) {
        make_digests(input);
        return input;
    }
    input_destroy(input);
    return NULL;
}

Input *input_align(const Input *input, const ViewShifts *shifts, Error *error) {
    Input *aligned = allocate(1, sizeof *aligned, error);
    if (!aligned) return NULL;
    *aligned = *input;
    aligned->aligned = true;
    aligned->heap = (Heap){0};
    Selection *selection = &aligned->selection;
    selection->shifts = heap_allocate(&aligned->heap, selection->views, sizeof(double), error);
    selection->vertical_shifts = heap_allocate(&aligned->heap, selection->views, sizeof(double), error);
    if (!selection->shifts || !selection->vertical_shifts) {
        input_destroy(aligned);
        return NULL;
    }
    for (int view = 0; view < selection->views; view++) {
        selection->shifts[view] = shifts->pixels[SHIFT_HORIZONTAL][selection->frames[view]];
        selection->vertical_shifts[view] = shifts->pixels[SHIFT_VERTICAL][selection->frames[view]];
    }
    return aligned;
}

void input_destroy(Input *input) {
    if (!input) return;
    heap_free(&input->heap);
    free(input);
}

void input_fill_in(const Input *input, Settings *resolved) {
    resolved->input.order = input->scan->order;
    resolved->input.flip = input->scan->flip;
    resolved->input.values = input->scan->values;
    resolved->geometry.pixel_size_um = input->pixel_size_um;
    resolved->geometry.detector_pixel_um = NAN;
    resolved->geometry.source_distance_mm = input->source_distance_mm;
    if (beam_crosses_rows(&input->beam)) resolved->geometry.center_row = input->beam.center_row;
    resolved->geometry.energy_kev = input->energy_kev;
    resolved->geometry.propagation_distance_mm = input->propagation_distance_mm;
    if (input->scan->values == VALUES_COUNTS) resolved->correction.flat_method = input->references.method;
}
