#include "volume/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"

enum { MUTEX_BYTE, PRESENCE_BYTE, FIRST_SLICE_BYTE };
enum { FIRST_PAUSE_US = 500, LONGEST_PAUSE_US = 50000, PATIENCE_SECONDS = 2, MOST_REOPENINGS = 1000 };

static struct flock byte_range(int type, int start, int count) {
    return (struct flock){.l_type = (short)type, .l_whence = SEEK_SET, .l_start = start, .l_len = count};
}

static struct flock presence(const Lock *lock) {
    return byte_range(lock->sharded ? F_RDLCK : F_WRLCK, PRESENCE_BYTE, 1);
}

static struct flock slice_range(int first, int end) {
    return byte_range(F_WRLCK, FIRST_SLICE_BYTE + first, end - first);
}

static bool try_lock(const Lock *lock, struct flock range) {
    return lock->unsupported || fcntl(lock->file, F_SETLK, &range) == 0;
}

static bool is_held(int file, struct flock range) {
    return fcntl(file, F_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

static bool was_busy(void) {
    return errno == EAGAIN || errno == EACCES;
}

static bool refuse_folder(const Lock *lock, Error *error) {
    return FAIL(error, STATUS_USAGE,
                "another recon process is running in %s and holds its lock; wait for it to end, or set another "
                "output.path",
                lock->folder->path);
}

static bool refuse_slices(const Lock *lock, int first, int end, Error *error) {
    return FAIL(error, STATUS_USAGE,
                "another recon process is running in %s and holds the lock on some of slices %d:%d; wait for it to "
                "end. Shards that run at once need the same count and different numbers",
                lock->folder->path, first, end);
}

bool lock_probe(const Lock *lock, int first, int end, Error *error) {
    const int file = lock->folder->handle < 0 ? -1 : openat(lock->folder->handle, LOCK_NAME, O_RDONLY | O_CLOEXEC);
    if (file < 0) return true;
    const bool ok = (!is_held(file, presence(lock)) || refuse_folder(lock, error)) &&
                    (first == end || !is_held(file, slice_range(first, end)) || refuse_slices(lock, first, end, error));
    close(file);
    return ok;
}

/* Polls, because a blocking call would be restarted after a signal. It heeds signals once `grace` seconds are over. */
static bool wait_for_mutex(const Lock *lock, double grace, Error *error) {
    const double started = clock_seconds();
    bool announced = false;
    for (int pause = FIRST_PAUSE_US; !try_lock(lock, byte_range(F_WRLCK, MUTEX_BYTE, 1));
         pause = min_int(2 * pause, LONGEST_PAUSE_US)) {
        if (!was_busy()) return FOLDER_FAIL(lock->folder, "lock", LOCK_NAME, error);
        const double waited = clock_seconds() - started;
        if (waited >= grace && !keep_running(error)) return false;
        if (waited > PATIENCE_SECONDS && !announced) {
            log_info("waiting for another recon process in %s", lock->folder->path);
            announced = true;
        }
        usleep((useconds_t)pause);
    }
    return true;
}

bool lock_acquire_mutex(const Lock *lock, Error *error) {
    return wait_for_mutex(lock, 0, error);
}

void lock_release_mutex(const Lock *lock) {
    try_lock(lock, byte_range(F_UNLCK, MUTEX_BYTE, 1));
}

static bool check_support(Lock *lock, Error *error) {
    struct flock range = presence(lock);
    if (fcntl(lock->file, F_GETLK, &range) == 0 || (errno != ENOLCK && errno != ENOSYS && errno != EOPNOTSUPP))
        return true;
    lock->unsupported = true;
    if (lock->sharded)
        return FAIL(error, STATUS_FAILED,
                    "the file system of %s has no locks, which shards need; have it mounted with locks (flock on "
                    "Lustre), or run without --shard",
                    lock->folder->path);
    log_warning("the file system of %s has no locks, so a second run in this folder would go unnoticed",
                lock->folder->path);
    return true;
}

static bool file_is_current(const Lock *lock) {
    const int handle = lock->folder->handle;
    struct stat held, named;
    return fstat(lock->file, &held) == 0 && fstatat(handle, LOCK_NAME, &named, 0) == 0 && held.st_ino == named.st_ino;
}

/* Opens the lock file and acquires its mutex. The process that leaves last removes the file, perhaps in between: the
 * name then leads elsewhere, or NFS answers ESTALE, and the file is opened again. */
static bool open_current_file(Lock *lock, Error *error) {
    for (int attempt = 0;; attempt++) {
        lock->file = openat(lock->folder->handle, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        const bool locked = (lock->file >= 0 || FOLDER_FAIL(lock->folder, "create", LOCK_NAME, error)) &&
                            keep_running(error) && check_support(lock, error) && lock_acquire_mutex(lock, error);
        if (!locked && (errno != ESTALE || attempt >= MOST_REOPENINGS)) return false;
        if (locked && file_is_current(lock)) return true;
        if (lock->file >= 0) close(lock->file);
    }
}

bool lock_join(Lock *lock, Error *error) {
    if (!open_current_file(lock, error)) return false;
    if (try_lock(lock, presence(lock))) return true;
    return was_busy() ? refuse_folder(lock, error) : FOLDER_FAIL(lock->folder, "lock", LOCK_NAME, error);
}

static bool is_alone(const Lock *lock) {
    return !is_held(lock->file, byte_range(F_WRLCK, PRESENCE_BYTE, 1));
}

bool lock_require_alone(const Lock *lock, Error *error) {
    return is_alone(lock) || refuse_folder(lock, error);
}

bool lock_slices(const Lock *lock, int first, int end, Error *error) {
    if (first == end || try_lock(lock, slice_range(first, end))) return true;
    return was_busy() ? refuse_slices(lock, first, end, error) : FOLDER_FAIL(lock->folder, "lock", LOCK_NAME, error);
}

void lock_leave(Lock *lock) {
    if (lock->file < 0) return;
    Error ignored;
    if (wait_for_mutex(lock, PATIENCE_SECONDS, &ignored) && is_alone(lock) && file_is_current(lock))
        unlinkat(lock->folder->handle, LOCK_NAME, 0);
    close(lock->file);
}
