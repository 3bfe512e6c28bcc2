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
    error_set(error, STATUS_INPUT, "%s is not a regular file; name the scan's file", path);
    return -1;
}

bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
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

static bool check_status(const InputFile *file, const struct stat *now, Error *error) {
    if (now->st_size == file->size && now->st_mtim.tv_sec == file->modified.tv_sec &&
        now->st_mtim.tv_nsec == file->modified.tv_nsec)
        return true;
    return FAIL(error, STATUS_INPUT, "%s changed while it was being read; run again once the scan is complete",
                file->path);
}

bool input_file_check_unchanged(const InputFile *file, Error *error) {
    struct stat now;
    return (file->held ? fstat(file->descriptor, &now) : stat(file->path, &now)) != 0 ||
           check_status(file, &now, error);
}

int input_file_begin_reads(const InputFile *file, Error *error) {
    struct stat status;
    return file->held ? file->descriptor : open_regular(file->path, &status, error);
}

/* A write sets the modification time before it changes a byte, so this sees every write that the reads have seen. */
bool input_file_end_reads(const InputFile *file, int descriptor, Error *error) {
    if (descriptor < 0) return false;
    struct stat now;
    const bool unchanged = fstat(descriptor, &now) != 0 || check_status(file, &now, error);
    if (!file->held) close(descriptor);
    return unchanged;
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
