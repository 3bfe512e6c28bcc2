/* recon-sample: writes a scan, its parameter file and, on request, a true slice. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/stop.h"
#include "options.h"
#include "params/params.h"
#include "params/quoting.h"

static bool has_extension(const char *path, const char *short_form, const char *long_form) {
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, short_form) == 0 || strcasecmp(dot, long_form) == 0);
}

static bool may_write(const Options *options, const char *path, Error *error) {
    if (options->overwrite || access(path, F_OK) != 0) return true;
    return FAIL(error, STATUS_USAGE, "%s exists; choose another name, or add --overwrite", path);
}

/* Closes `file`, which is NULL if it did not open. */
static bool finish_file(FILE *file, const char *path, Error *error) {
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

static bool print_parameters(FILE *file, const Sample *sample, const char *name, bool is_series, Error *error) {
    fprintf(file, "# A scan from recon-sample: %d views of %d rows and %d columns over %g degrees.\n\n[input]\n",
            sample->views, sample->rows, sample->width, sample->span_deg);
    if (!print_path(file, "path", name, is_series ? "/view_*.tif" : "", error)) return false;
    if (is_series) {
        if (!print_path(file, "flats", name, "/flat_*.tif", error) ||
            !print_path(file, "darks", name, "/dark_*.tif", error))
            return false;
        fprintf(file, "angle_step_deg = %.17g\n", sample_angle_deg(sample, 1));
    }
    fprintf(file, "\n[geometry]\n# The true centre. Without this line, recon finds it.\ncenter = %.10g\n",
            sample->center);
    return true;
}

static bool write_scan(const Options *options, Error *error) {
    const char *scan = options->scan;
    const bool is_series = !has_extension(scan, ".h5", ".hdf5");
    const int stem_length = (int)(is_series ? strlen(scan) : (size_t)(strrchr(scan, '.') - scan));
    char parameters[MAX_PATH_BYTES];
    if (!path_format(parameters, error, "%.*s.ini", stem_length, scan) || !may_write(options, scan, error) ||
        !may_write(options, parameters, error))
        return false;
    Pool *pool = pool_create(options->threads, error);
    const bool ok = pool && (is_series ? write_tiff_series : write_exchange)(&options->sample, scan, pool, error);
    pool_destroy(pool);
    if (!ok) return false;
    FILE *file = fopen(parameters, "w");
    const bool printed = file && print_parameters(file, &options->sample, last_component(scan), is_series, error);
    if (!finish_file(file, parameters, error) || !printed) return false;
    fprintf(stderr, "Wrote %s. Reconstruct it with: recon %s\n", scan, parameters);
    return true;
}

static bool write_raw(const char *path, const float *values, int64_t count, Error *error) {
    FILE *file = fopen(path, "wb");
    if (file) fwrite(values, sizeof *values, (size_t)count, file);
    return finish_file(file, path, error);
}

static bool write_truth(const Options *options, Error *error) {
    const int size = options->truth_size;
    const int64_t count = (int64_t)size * size;
    float *slice = allocate(count, sizeof *slice, error);
    if (!slice) return false;
    for (int row = 0; row < size; row++)
        phantom_slice_row(&options->sample, options->truth_row, size, row, slice + (int64_t)row * size);
    const bool ok = has_extension(options->truth, ".tif", ".tiff")
                        ? write_float_tiff(options->truth, slice, size, error)
                        : write_raw(options->truth, slice, count, error);
    free(slice);
    return ok;
}

static bool run(const Options *options, Error *error) {
    if (options->help) options_print_help();
    if (options->version) printf("recon-sample %s\n", RECON_VERSION);
    if (options->help || options->version) return true;
    return (!options->truth || may_write(options, options->truth, error)) &&
           (!*options->scan || write_scan(options, error)) && (!options->truth || write_truth(options, error));
}

int main(int argc, char **argv) {
    Options options;
    Error error;
    stop_install_handlers();
    if (options_parse(argc, argv, &options, &error) && run(&options, &error)) return STATUS_OK;
    if (error.status == STATUS_STOPPED) {
        signal(stop_signal(), SIG_DFL);
        raise(stop_signal());
    }
    fprintf(stderr, "recon-sample: error: %s\n", error.message);
    return (int)error.status;
}
