#include "volume/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/io.h"

enum { MAX_SMALL_FILE_BYTES = 64 << 20 };

static const char *remedy(int cause) {
    switch (cause) {
    case ENOSPC: return "free some space, and the same command resumes the run";
    case EDQUOT: return "free some space or have the quota raised, and the same command resumes the run";
    case EFBIG: return "raise the file size limit (ulimit -f), or use output.format = tiff for smaller files";
    case EACCES:
    case EPERM:
    case EROFS: return "set output.path to a folder that you may write";
    case EMFILE:
    case ENFILE: return "raise the limit on open files (ulimit -n), or lower run.threads";
    default: return "check the storage, and the same command resumes the run";
    }
}

void folder_report(const Folder *folder, const char *verb, const char *name, Error *error) {
    const int cause = errno;
    error_set(error, STATUS_FAILED, "cannot %s %s%s%s: %s; %s", verb, folder->path, name[0] ? "/" : "", name,
              io_failure(), remedy(cause));
    errno = cause;
}

static int open_directory(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool folder_open(Folder *folder, Error *error) {
    folder->handle = -1;
    char existing[MAX_PATH_BYTES];
    path_find_existing(folder->path, existing);
    struct stat status;
    if (stat(existing, &status) == 0 && !S_ISDIR(status.st_mode))
        return FAIL(error, STATUS_USAGE, "cannot use %s as the output folder: %s is a file; set another output.path",
                    folder->path, existing);
    folder->handle = open_directory(folder->path);
    return folder->handle >= 0 || errno == ENOENT || FOLDER_FAIL(folder, "open", "", error);
}

bool folder_check_writable(const Folder *folder, Error *error) {
    char existing[MAX_PATH_BYTES];
    path_find_existing(folder->path, existing);
    return faccessat(AT_FDCWD, existing, W_OK | X_OK, AT_EACCESS) == 0 || FOLDER_FAIL(folder, "write to", "", error);
}

/* Some network file systems cannot flush a folder, and need not. */
static bool flush_directory(int handle) {
    return fsync(handle) == 0 || errno == EINVAL;
}

static bool make_directory(char *path, bool sync) {
    if (mkdir(path, 0777) != 0) return errno == EEXIST;
    if (!sync) return true;
    const int made = open_directory(path);
    if (made < 0) return false;
    const int parent = openat(made, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool flushed = parent < 0 || flush_directory(parent);
    if (parent >= 0) close(parent);
    close(made);
    return flushed;
}

bool folder_create(Folder *folder, Error *error) {
    if (folder->handle >= 0) return true;
    char path[MAX_PATH_BYTES];
    path_find_existing(folder->path, path);
    for (size_t length = strlen(path); folder->path[length];) {
        length += 1 + strcspn(folder->path + length + 1, "/");
        memcpy(path, folder->path, length);
        path[length] = '\0';
        if (!make_directory(path, folder->sync)) return FOLDER_FAIL(folder, "create", "", error);
    }
    folder->handle = open_directory(folder->path);
    return folder->handle >= 0 || FOLDER_FAIL(folder, "create", "", error);
}

void folder_close(Folder *folder) {
    if (folder->handle >= 0) close(folder->handle);
    folder->handle = -1;
}

int64_t folder_free_bytes(const Folder *folder) {
    char existing[MAX_PATH_BYTES];
    path_find_existing(folder->path, existing);
    struct statvfs status;
    int64_t bytes;
    if (statvfs(existing, &status) != 0 || status.f_blocks == 0) return INT64_MAX;
    return __builtin_mul_overflow(status.f_bavail, status.f_frsize, &bytes) ? INT64_MAX : bytes;
}

bool folder_list(const Folder *folder, Listing *listing, Error *error) {
    *listing = (Listing){0};
    if (folder->handle < 0) return true;
    const int count = scandirat(folder->handle, ".", &listing->entries, NULL, alphasort);
    if (count < 0) return FOLDER_FAIL(folder, "list", "", error);
    listing->count = count;
    return true;
}

void listing_free(Listing *listing) {
    for (int i = 0; i < listing->count; i++) free(listing->entries[i]);
    free((void *)listing->entries);
    *listing = (Listing){0};
}

bool folder_has(const Folder *folder, const char *name) {
    struct stat status;
    return folder->handle >= 0 && fstatat(folder->handle, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* `file` and `size` become -1 for an absent file. */
static bool open_to_read(const Folder *folder, const char *name, int *file, int64_t *size, Error *error) {
    *size = *file = -1;
    if (folder->handle < 0) return true;
    *file = openat(folder->handle, name, O_RDONLY | O_CLOEXEC);
    if (*file < 0) return errno == ENOENT || FOLDER_FAIL(folder, "open", name, error);
    struct stat status;
    if (fstat(*file, &status) == 0) {
        *size = status.st_size;
        return true;
    }
    folder_report(folder, "read", name, error);
    close(*file);
    return false;
}

bool folder_peek(const Folder *folder, const char *name, Bytes head, int64_t *size, Error *error) {
    int file;
    if (head.size > 0) memset(head.data, 0, (size_t)head.size);
    if (!open_to_read(folder, name, &file, size, error)) return false;
    if (file < 0) return true;
    const bool ok =
        read_at(file, head.data, min_int64(head.size, *size), 0) || FOLDER_FAIL(folder, "read", name, error);
    close(file);
    return ok;
}

bool folder_read(const Folder *folder, const char *name, Bytes *content, Error *error) {
    int file;
    int64_t size;
    *content = (Bytes){0};
    if (!open_to_read(folder, name, &file, &size, error)) return false;
    if (file < 0) return true;
    size = min_int64(size, MAX_SMALL_FILE_BYTES);
    void *data = allocate(size + 1, 1, error);
    const bool ok = data && (read_at(file, data, size, 0) || FOLDER_FAIL(folder, "read", name, error));
    close(file);
    if (ok)
        *content = (Bytes){data, size};
    else
        free(data);
    return ok;
}

int folder_create_file(const Folder *folder, const char *name, Error *error) {
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int file = openat(folder->handle, name, flags, 0666);
    if (file < 0 && errno == EEXIST && unlinkat(folder->handle, name, 0) == 0)
        file = openat(folder->handle, name, flags, 0666);
    if (file < 0) folder_report(folder, "create", name, error);
    return file;
}

bool folder_close_file(const Folder *folder, const char *name, int file, bool written, Error *error) {
    const bool ok = (written || FOLDER_FAIL(folder, "write", name, error)) &&
                    (!folder->sync || fsync(file) == 0 || FOLDER_FAIL(folder, "flush", name, error));
    /* A network file system may report a full disk or quota only here. */
    return close(file) == 0 || !ok ? ok : FOLDER_FAIL(folder, "write", name, error);
}

bool folder_flush(const Folder *folder, Error *error) {
    return !folder->sync || flush_directory(folder->handle) || FOLDER_FAIL(folder, "flush", "", error);
}

bool folder_commit(const Folder *folder, const char *name, Error *error) {
    const FileName partial = partial_name(name);
    if (renameat(folder->handle, partial.text, folder->handle, name) != 0)
        return FOLDER_FAIL(folder, "rename", partial.text, error);
    return folder_flush(folder, error);
}

bool folder_put_strips(const Folder *folder, const char *name, Bytes head, Strips *body, Error *error) {
    const FileName partial = partial_name(name);
    const int file = folder_create_file(folder, partial.text, error);
    if (file < 0) return false;
    bool written = write_at(file, head.data, head.size, 0), arrived = true;
    for (const Strip *strip = &body->current; written && arrived && strip->bytes > 0;) {
        written = write_at(file, strip->voxels, strip->bytes, head.size + strip->offset);
        arrived = !written || strips_advance(body, error);
    }
    if (!arrived)
        close(file);
    else if (folder_close_file(folder, name, file, written, error) && folder_commit(folder, name, error))
        return true;
    unlinkat(folder->handle, partial.text, 0);
    return false;
}

bool folder_put_both(const Folder *folder, const char *name, Bytes head, Bytes body, Error *error) {
    Strips whole = strips_of_whole(body.data, body.size);
    return folder_put_strips(folder, name, head, &whole, error);
}

bool folder_put(const Folder *folder, const char *name, Bytes content, Error *error) {
    return folder_put_both(folder, name, content, (Bytes){0}, error);
}

bool folder_remove(const Folder *folder, const char *name, Error *error) {
    return unlinkat(folder->handle, name, 0) == 0 || errno == ENOENT || FOLDER_FAIL(folder, "remove", name, error);
}

bool folder_remove_matching(const Folder *folder, NameTest matches, const void *context, Error *error) {
    Listing listing;
    bool ok = folder_list(folder, &listing, error);
    for (int i = 0; ok && i < listing.count; i++)
        if (matches(listing.entries[i]->d_name, context)) ok = folder_remove(folder, listing.entries[i]->d_name, error);
    listing_free(&listing);
    return ok && folder_flush(folder, error);
}
