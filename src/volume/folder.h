/* File operations inside one output folder, each failing with a message that names the file and a remedy. */
#pragma once

#include <dirent.h>

#include "base/strips.h"
#include "volume/names.h"

typedef struct {
    char path[MAX_PATH_BYTES];
    int handle; /* -1 while the folder does not exist; it then reads as empty */
    bool sync;  /* output.sync */
} Folder;

typedef struct {
    struct dirent **entries;
    int count;
} Listing;

/* Checks that `folder->path` is, or can become, a folder. Creates nothing. */
bool folder_open(Folder *folder, Error *error) MUST_CHECK;
bool folder_check_writable(const Folder *folder, Error *error) MUST_CHECK;
bool folder_create(Folder *folder, Error *error) MUST_CHECK;
void folder_close(Folder *folder);

/* The bytes that may still be written there, or INT64_MAX where the file system does not say. */
int64_t folder_free_bytes(const Folder *folder);

/* Reports errno, and keeps it: `return FOLDER_FAIL(folder, "write", name, error)`. */
void folder_report(const Folder *folder, const char *verb, const char *name, Error *error);
#define FOLDER_FAIL(...) (folder_report(__VA_ARGS__), error_is_failure())

bool folder_list(const Folder *folder, Listing *listing, Error *error) MUST_CHECK;
void listing_free(Listing *listing);

bool folder_has(const Folder *folder, const char *name);

/* The size, or -1 for an absent file, and the first bytes: as many as `head` holds, with zeros past the end. */
bool folder_peek(const Folder *folder, const char *name, Bytes head, int64_t *size, Error *error) MUST_CHECK;

/* A small file with a NUL after it, for the caller to free. An absent file gives NULL data. */
bool folder_read(const Folder *folder, const char *name, Bytes *content, Error *error) MUST_CHECK;

/* A new, empty file in place of whatever has that name, or -1. It never writes through a link. */
int folder_create_file(const Folder *folder, const char *name, Error *error) MUST_CHECK;

/* Flushes the file under output.sync, and closes it. `written` is false, with errno set, after a failed write. */
bool folder_close_file(const Folder *folder, const char *name, int file, bool written, Error *error) MUST_CHECK;

/* Gives the partial file of `name` its final name. */
bool folder_commit(const Folder *folder, const char *name, Error *error) MUST_CHECK;

/* Writes `head` and then `body` to a partial file and commits it. A failure leaves no partial file. */
bool folder_put_strips(const Folder *folder, const char *name, Bytes head, Strips *body, Error *error) MUST_CHECK;
bool folder_put_both(const Folder *folder, const char *name, Bytes head, Bytes body, Error *error) MUST_CHECK;
bool folder_put(const Folder *folder, const char *name, Bytes content, Error *error) MUST_CHECK;

/* An absent file is no failure. */
bool folder_remove(const Folder *folder, const char *name, Error *error) MUST_CHECK;

typedef bool (*NameTest)(const char *name, const void *context);
bool folder_remove_matching(const Folder *folder, NameTest matches, const void *context, Error *error) MUST_CHECK;

/* Under output.sync, makes the folder's list of names durable. */
bool folder_flush(const Folder *folder, Error *error) MUST_CHECK;
