#include "scan/stack/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"

static int open_regular(const char *path, struct stat *status, Error *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block */
    if (descriptor < 0) {
        const bool exhausted = errno == EMFILE || errno == ENFILE;
        error_set(error, exhausted ? STATUS_FAILED : STATUS_INPUT, "cannot open %s: %s; %s", path, strerror(errno),
                  exhausted ? "raise `ulimit -n`, or lower run.threads" : "check the path and its permissions");
        return -1;
    }
    if (fstat(descriptor, status) == 0 && S_ISREG(status->st_mode)) return descriptor;
    close(descriptor);
    error_set(error, STATUS_INPUT, "%s is not a regular file; name an HDF5 or TIFF file", path);
    return -1;
}

bool input_file_open(InputFile *file, const char *path, Error *error) {
    *file = (InputFile){.path = text_printf(error, "%s", path)};
    if (!file->path) return false;
    struct stat status;
    file->descriptor = open_regular(path, &status, error);
    if (file->descriptor < 0) return false;
    file->held = true;
    file->size = status.st_size;
    file->modified = status.st_mtim;
    return true;
}

void input_file_drop_descriptor(InputFile *file) {
    if (file->held) close(file->descriptor);
    file->held = false;
}

void input_file_close(InputFile *file) {
    input_file_drop_descriptor(file);
    free(file->path);
    file->path = NULL;
}

int input_file_begin_reads(const InputFile *file, Error *error) {
    if (file->held) return file->descriptor;
    struct stat status;
    const int descriptor = open_regular(file->path, &status, error);
    if (descriptor < 0) return -1;
    if (status.st_size == file->size && status.st_mtim.tv_sec == file->modified.tv_sec &&
        status.st_mtim.tv_nsec == file->modified.tv_nsec)
        return descriptor;
    close(descriptor);
    error_set(error, STATUS_INPUT, "%s changed while it was being read; run again once the scan is complete",
              file->path);
    return -1;
}

void input_file_end_reads(const InputFile *file, int descriptor) {
    if (!file->held && descriptor >= 0) close(descriptor);
}

bool input_file_read(const InputFile *file, int descriptor, void *buffer, int64_t bytes, int64_t offset, Error *error) {
    if (read_at(descriptor, buffer, bytes, offset)) return true;
    return FAIL(error, STATUS_INPUT, "cannot read %s at byte %lld: %s; check the file and its storage", file->path,
                (long long)offset, io_failure());
}

bool input_file_holds(const InputFile *file, uint64_t offset, uint64_t bytes, Error *error) {
    const uint64_t size = (uint64_t)file->size;
    if (offset <= size && bytes <= size - offset) return true;
    return FAIL(error, STATUS_INPUT, "%s is truncated: it has %lld bytes, but its pixels reach byte %.0f" DAMAGE_REMEDY,
                file->path, (long long)file->size, (double)offset + (double)bytes);
}
