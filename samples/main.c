/* recon-sample: writes a scan, its parameter file and, on request, a true slice. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/stop.h"
#include "companions.h"
#include "options.h"

static bool has_extension(const char *path, const char *short_form, const char *long_form) {
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, short_form) == 0 || strcasecmp(dot, long_form) == 0);
}

static bool may_write(const Options *options, const char *path, Error *error) {
    if (options->overwrite || access(path, F_OK) != 0) return true;
    return FAIL(error, STATUS_USAGE, "%s exists; choose another name, or add --overwrite", path);
}

static bool write_scan(const Options *options, Error *error) {
    const char *scan = options->scan;
    const bool is_series = !has_extension(scan, ".h5", ".hdf5");
    Companions files;
    if (!companions_name(&options->sample, scan, is_series, &files, error) || !may_write(options, scan, error) ||
        !may_write(options, files.parameters, error) || !may_write(options, files.shifts[ACROSS], error) ||
        !may_write(options, files.shifts[DOWN], error))
        return false;
    Pool *pool = pool_create(options->threads, error);
    const bool ok = pool && (is_series ? write_tiff_series : write_exchange)(&options->sample, scan, pool, error);
    pool_destroy(pool);
    if (!ok || !companions_write(&options->sample, &files, error)) return false;
    fprintf(stderr, "Wrote %s. Reconstruct it with: recon %s\n", scan, files.parameters);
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
        phantom_slice_row(&options->sample, options->truth_view, options->truth_row, size, row,
                          slice + (int64_t)row * size);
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
