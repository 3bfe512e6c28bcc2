/* An LD_PRELOAD library that makes one chosen file operation go wrong. tests/injection.py builds and drives it.
 *
 *   FAULT_MATCH       a shell pattern for "call path", such as "pwrite *slice_*"; other operations pass untouched
 *   FAULT_LOG         a file to which each matching operation is appended
 *   FAULT_AT          the number, from 1, of the matching operation that goes wrong; 0 for every one
 *   FAULT_ERRNO       it fails with this errno, or
 *   FAULT_SIGNAL      the process gets this signal; a write is half done by then
 *   FAULT_SPARE_READS opening a file only to read it does not match
 *   FAULT_FREE_BYTES  what statvfs() reports as free
 *   FAULT_MEMINFO     the content of /proc/meminfo */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each stand-in has a name of its own in C, and the library function's name for the linker. */
int shim_openat(int folder, const char *name, int flags, ...) __asm__("openat");
int shim_faccessat(int folder, const char *name, int mode, int flags) __asm__("faccessat");
int shim_close(int file) __asm__("close");
ssize_t shim_read(int file, void *buffer, size_t bytes) __asm__("read");
ssize_t shim_pread(int file, void *buffer, size_t bytes, off_t offset) __asm__("pread");
ssize_t shim_pread64(int file, void *buffer, size_t bytes, off_t offset) __asm__("pread64");
ssize_t shim_pwrite(int file, const void *buffer, size_t bytes, off_t offset) __asm__("pwrite");
int shim_ftruncate(int file, off_t bytes) __asm__("ftruncate");
int shim_fsync(int file) __asm__("fsync");
int shim_fcntl(int file, int command, ...) __asm__("fcntl");
int shim_renameat(int from_folder, const char *from, int to_folder, const char *to) __asm__("renameat");
int shim_unlinkat(int folder, const char *name, int flags) __asm__("unlinkat");
int shim_mkdir(const char *path, mode_t mode) __asm__("mkdir");
int shim_statvfs(const char *path, struct statvfs *status) __asm__("statvfs");
FILE *shim_fopen(const char *path, const char *mode) __asm__("fopen");

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static void append_to_log(const char *line, int length) {
    const char *path = getenv("FAULT_LOG");
    if (!path) return;
    const long log = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    syscall(SYS_write, log, line, length);
    syscall(SYS_close, log);
}

/* The path is that of `file`, and then `name` if there is one. */
static bool is_chosen(const char *call, int file, const char *name) {
    static atomic_long matches;
    const char *pattern = getenv("FAULT_MATCH");
    if (!pattern) return false;
    const int saved = errno;
    char link[32], path[PATH_MAX] = "", line[3 * PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    const bool in_folder = readlink(link, path, sizeof path - 1) > 0 && name;
    const int length = snprintf(line, sizeof line, "%s %s%s%s", call, path, in_folder ? "/" : "", name ? name : "");
    errno = saved;
    if (fnmatch(pattern, line, 0) != 0) return false;
    line[length] = '\n';
    append_to_log(line, length + 1);
    const long number = ++matches;
    return getenv("FAULT_AT") && (setting("FAULT_AT") == 0 || setting("FAULT_AT") == number);
}

/* True if the operation is to fail. The signal goes to this thread, which so takes no further step before it. */
static bool strike(void) {
    if (setting("FAULT_SIGNAL")) raise((int)setting("FAULT_SIGNAL"));
    errno = (int)setting("FAULT_ERRNO");
    return errno != 0;
}

static bool fails(const char *call, int file, const char *name) {
    return is_chosen(call, file, name) && strike();
}

int shim_openat(int folder, const char *name, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    const bool spared = setting("FAULT_SPARE_READS") && (flags & O_ACCMODE) == O_RDONLY;
    return !spared && fails("open", folder, name) ? -1 : (int)syscall(SYS_openat, folder, name, flags, mode);
}

int shim_faccessat(int folder, const char *name, int mode, int flags) {
    (void)flags;
    return (mode & W_OK) && fails("access", -1, name) ? -1 : (int)syscall(SYS_faccessat, folder, name, mode);
}

/* Only a file that was open for writing has anything to report, and it is closed all the same. */
int shim_close(int file) {
    const bool failed = (syscall(SYS_fcntl, file, F_GETFL) & O_ACCMODE) == O_WRONLY && fails("close", file, NULL);
    const int result = (int)syscall(SYS_close, file);
    return failed ? -1 : result;
}

ssize_t shim_read(int file, void *buffer, size_t bytes) {
    return fails("read", file, NULL) ? -1 : syscall(SYS_read, file, buffer, bytes);
}

ssize_t shim_pread(int file, void *buffer, size_t bytes, off_t offset) {
    return fails("read", file, NULL) ? -1 : syscall(SYS_pread64, file, buffer, bytes, offset);
}

ssize_t shim_pread64(int file, void *buffer, size_t bytes, off_t offset) {
    return shim_pread(file, buffer, bytes, offset);
}

ssize_t shim_pwrite(int file, const void *buffer, size_t bytes, off_t offset) {
    if (is_chosen("write", file, NULL)) {
        syscall(SYS_pwrite64, file, buffer, bytes / 2, offset);
        if (strike()) return -1;
    }
    return syscall(SYS_pwrite64, file, buffer, bytes, offset);
}

int shim_ftruncate(int file, off_t bytes) {
    return fails("truncate", file, NULL) ? -1 : (int)syscall(SYS_ftruncate, file, bytes);
}

/* No test cuts the power, so the disk is spared the wait. */
int shim_fsync(int file) {
    return fails("fsync", file, NULL) ? -1 : 0;
}

int shim_fcntl(int file, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if ((command == F_SETLK || command == F_GETLK) && fails("lock", file, NULL)) return -1;
    return (int)syscall(SYS_fcntl, file, command, argument);
}

int shim_renameat(int from_folder, const char *from, int to_folder, const char *to) {
    return fails("rename", from_folder, from) ? -1 : (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}

int shim_unlinkat(int folder, const char *name, int flags) {
    return fails("remove", folder, name) ? -1 : (int)syscall(SYS_unlinkat, folder, name, flags);
}

int shim_mkdir(const char *path, mode_t mode) {
    return fails("mkdir", -1, path) ? -1 : (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int shim_statvfs(const char *path, struct statvfs *status) {
    int (*real)(const char *, struct statvfs *);
    *(void **)&real = dlsym(RTLD_NEXT, "statvfs");
    const int result = real(path, status);
    if (result == 0 && getenv("FAULT_FREE_BYTES"))
        status->f_bavail = (unsigned long)setting("FAULT_FREE_BYTES") / status->f_frsize;
    return result;
}

FILE *shim_fopen(const char *path, const char *mode) {
    char *meminfo = getenv("FAULT_MEMINFO");
    if (meminfo && strcmp(path, "/proc/meminfo") == 0) return fmemopen(meminfo, strlen(meminfo), "r");
    FILE *(*real)(const char *, const char *);
    *(void **)&real = dlsym(RTLD_NEXT, "fopen");
    return real(path, mode);
}
