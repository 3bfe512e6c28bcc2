#include "base/io.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool read_at(int file, void *buffer, int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t count = pread(file, (char *)buffer + done, (size_t)(bytes - done), offset + done);
        if (count == 0) errno = 0;
        if (count <= 0 && errno != EINTR) return false;
        done += max_int64(count, 0);
    }
    return true;
}

bool write_at(int file, const void *buffer, int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t count = pwrite(file, (const char *)buffer + done, (size_t)(bytes - done), offset + done);
        if (count == 0) errno = ENOSPC;
        if (count <= 0 && errno != EINTR) return false;
        done += max_int64(count, 0);
    }
    return true;
}

const char *io_failure(void) {
    return errno ? strerror(errno) : "the file ends early";
}

bool path_format(char path[MAX_PATH_BYTES], Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path, MAX_PATH_BYTES, format, arguments);
    va_end(arguments);
    if (length >= 0 && length < MAX_PATH_BYTES) return true;
    return FAIL(error, STATUS_USAGE, "the path %.80s... is longer than %d bytes; use a shorter one", path,
                MAX_PATH_BYTES - 1);
}

const char *last_component(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void path_find_existing(const char path[MAX_PATH_BYTES], char existing[MAX_PATH_BYTES]) {
    memcpy(existing, path, MAX_PATH_BYTES);
    for (char *slash; access(existing, F_OK) != 0 && (slash = strrchr(existing, '/')) && existing[1];)
        slash[slash == existing] = '\0';
}
