/* How the processes in one output folder keep out of each other's way: POSIX locks on bytes of one empty file.
 * The kernel drops the locks of a dead process, so none is ever stale. The last process to leave removes the file. */
#pragma once

#include "volume/folder.h"

typedef struct {
    const Folder *folder;
    bool sharded;     /* shards work side by side; any other run needs the folder to itself */
    int file;         /* -1 before lock_join() */
    bool unsupported; /* the file system has no locks */
} Lock;

/* Before lock_join(): fails if a live process keeps this one out, or holds one of these slices. Takes no lock. */
bool lock_probe(const Lock *lock, int first, int end, Error *error) MUST_CHECK;

/* Makes this process known in the folder, and acquires the mutex. */
bool lock_join(Lock *lock, Error *error) MUST_CHECK;

/* Only the process that holds the mutex changes the record, or creates, completes or removes shared files. */
bool lock_acquire_mutex(const Lock *lock, Error *error) MUST_CHECK;
void lock_release_mutex(const Lock *lock);

/* Under the mutex: fails if any other process has joined. */
bool lock_require_alone(const Lock *lock, Error *error) MUST_CHECK;

/* Slices first to end - 1 become this process's until it leaves. */
bool lock_slices(const Lock *lock, int first, int end, Error *error) MUST_CHECK;

void lock_leave(Lock *lock);
