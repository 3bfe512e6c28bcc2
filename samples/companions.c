#include "companions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "params/quoting.h"

static const char *const SHIFT_KEYS[DIRECTIONS] = {"shifts", "vertical_shifts"};
static const double CONE_PIXEL_UM = 100; /* recon takes the source's distance in millimetres */

bool companions_name(const Sample *sample, const char *scan, bool is_series, Companions *files, Error *error) {
    const int stem = (int)(is_series ? strlen(scan) : (size_t)(strrchr(scan, '.') - scan));
    *files = (Companions){.scan = scan, .is_series = is_series};
    for (Direction way = ACROSS; way < DIRECTIONS; way++)
        if ((sample->jitter[way] != 0 || sample->drift[way] != 0) &&
            !path_format(files->shifts[way], error, "%.*s_%s.txt", stem, scan, SHIFT_KEYS[way]))
            return false;
    return path_format(files->parameters, error, "%.*s.ini", stem, scan);
}

bool finish_file(FILE *file, const char *path, Error *error) {
    const bool written = file && !ferror(file);
    if (file && fclose(file) == 0 && written) return true;
    return FAIL(error, STATUS_FAILED, "cannot write %s: %s", path, io_failure());
}

static bool print_path(FILE *file, const char *key, const char *name, const char *pattern, Error *error) {
    char path[MAX_PATH_BYTES];
    char *quoted = path_format(path, error, "./%s%s", name, pattern) ? params_quote(path, error) : NULL;
    if (!quoted) return false;
    fprintf(file, "%s = %s\n", key, quoted);
    free(quoted);
    return true;
}

/* A line that starts with `;` is a key that mends a defect. It is left off, so that the defect can be seen first. */
static bool print_input(FILE *file, const Sample *sample, const Companions *files, Error *error) {
    const char *name = last_component(files->scan);
    fputs("\n[input]\n", file);
    if (!print_path(file, "path", name, files->is_series ? "/view_*.tif" : "", error)) return false;
    if (files->is_series) {
        if (!print_path(file, "flats", name, "/flat_*.tif", error) ||
            !print_path(file, "darks", name, "/dark_*.tif", error))
            return false;
        fprintf(file, "angle_step_deg = %.17g\n", sample_angle_deg(sample, 1));
    }
    const bool across = sample->flipped[ACROSS], down = sample->flipped[DOWN];
    if (across || down) fprintf(file, "; flip = %s\n", across && down ? "both" : across ? "horizontal" : "vertical");
    if (sample->shrinking > 0 && fabs(sample->span_deg) >= 360) fputs("; time_steps = half_turns\n", file);
    return true;
}

static bool print_geometry(FILE *file, const Sample *sample, const Companions *files, Error *error) {
    fprintf(file, "\n[geometry]\n# The true centre. Without this line, recon finds it.\ncenter = %.10g\n",
            sample->center);
    if (isfinite(sample->source_distance))
        fprintf(file, "beam = cone\nsource_distance_mm = %.10g\npixel_size_um = %g\n",
                sample->source_distance * CONE_PIXEL_UM / 1e3, CONE_PIXEL_UM);
    if (sample->laminography_deg != 0) fprintf(file, "laminography_deg = %.10g\n", sample->laminography_deg);
    if (sample_crosses_rows(sample)) fprintf(file, "center_row = %.10g\n", sample->center_row);
    if (sample->tilt_deg != 0) fprintf(file, "; tilt_deg = %.10g\n", sample->tilt_deg);
    if (sample->reversed) fputs("; reverse_angles = yes\n", file);
    for (Direction way = ACROSS; way < DIRECTIONS; way++) {
        if (!*files->shifts[way]) continue;
        fputs("; ", file);
        if (!print_path(file, SHIFT_KEYS[way], last_component(files->shifts[way]), "", error)) return false;
    }
    return true;
}

static void print_correction(FILE *file, const Sample *sample) {
    if (sample->flat_exposure == 1 && sample->dark_sum == 1 && sample->hardening == 0) return;
    fputs("\n[correction]\n", file);
    if (sample->flat_exposure != 1) fprintf(file, "; flat_scale = %.10g\n", 1 / sample->flat_exposure);
    if (sample->dark_sum != 1) fprintf(file, "; dark_scale = %.10g\n", 1.0 / sample->dark_sum);
    if (sample->hardening != 0) fprintf(file, "; beam_hardening = %.10g\n", sample->hardening);
}

static bool print_parameters(FILE *file, const Sample *sample, const Companions *files, Error *error) {
    fprintf(file, "# A scan from recon-sample: %d views of %d rows and %d columns over %g degrees.\n", sample->views,
            sample->rows, sample->width, sample->span_deg);
    if (!print_input(file, sample, files, error) || !print_geometry(file, sample, files, error)) return false;
    print_correction(file, sample);
    return true;
}

static bool write_shifts(const Sample *sample, Direction way, const char *path, Error *error) {
    FILE *file = fopen(path, "w");
    for (int view = 0; file && view < sample->views; view++) fprintf(file, "%.6f\n", pose_shift(sample, view, way));
    return finish_file(file, path, error);
}

bool companions_write(const Sample *sample, const Companions *files, Error *error) {
    for (Direction way = ACROSS; way < DIRECTIONS; way++)
        if (*files->shifts[way] && !write_shifts(sample, way, files->shifts[way], error)) return false;
    FILE *file = fopen(files->parameters, "w");
    const bool printed = file && print_parameters(file, sample, files, error);
    return finish_file(file, files->parameters, error) && printed;
}
