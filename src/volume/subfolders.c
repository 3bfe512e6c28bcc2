#include "volume/subfolders.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/growing.h"
#include "base/io.h"

/* The folder that has the file, not yet open. */
static bool find_parent(const Folder *top, const char *name, Folder *parent, Error *error) {
    const int length = max_int((int)(last_component(name) - name) - 1, 0);
    parent->handle = -1;
    parent->sync = top->sync;
    return path_format(parent->path, error, "%s%s%.*s", top->path, length ? "/" : "", length, name);
}

bool subfolder_put(const Folder *top, const char *name, Strips *content, Error *error) {
    Folder parent;
    const bool ok = find_parent(top, name, &parent, error) && folder_create(&parent, error) &&
                    folder_put_strips(&parent, last_component(name), (Bytes){0}, content, error);
    folder_close(&parent);
    return ok;
}

bool subfolder_remove(const Folder *top, const char *name, Error *error) {
    if (!top->sync || !folder_has(top, name)) return folder_remove(top, name, error);
    Folder parent;
    const bool ok = find_parent(top, name, &parent, error) && folder_open(&parent, error) &&
                    folder_remove(top, name, error) && folder_flush(&parent, error);
    folder_close(&parent);
    return ok;
}

/* Opening a folder does that for the names in it. */
void subfolder_refresh(const Folder *top, const char *name) {
    for (const char *end = name; end; end = strchr(end + 1, '/')) {
        FileName folder;
        snprintf(folder.text, sizeof folder.text, "%.*s%s", (int)(end - name), name, end == name ? "." : "/.");
        const int handle = openat(top->handle, folder.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (handle < 0) return;
        close(handle);
    }
}

/* A path that is too long for an entry is left out: recon writes none. */
static bool add_entry(Listing *listing, int *capacity, const char *folder, const char *name, Error *error) {
    struct dirent entry = {0};
    if (snprintf(entry.d_name, sizeof entry.d_name, "%s/%s", folder, name) >= (int)sizeof entry.d_name) return true;
    if (listing->count == *capacity && !grow_array((void *)&listing->entries, capacity, sizeof(struct dirent *), error))
        return false;
    struct dirent *copy = listing->entries[listing->count] = allocate(1, sizeof entry, error);
    if (!copy) return false;
    *copy = entry;
    listing->count++;
    return true;
}

bool subfolders_list(const Folder *top, NameTest enters, const void *context, Listing *listing, Error *error) {
    bool ok = true;
    for (int i = 0, capacity = listing->count; ok && i < listing->count; i++) {
        const char *folder = listing->entries[i]->d_name;
        if (!enters(folder, context)) continue;
        Listing inner = {0};
        const int count = scandirat(top->handle, folder, &inner.entries, NULL, alphasort);
        ok = count >= 0 || errno == ENOENT || errno == ENOTDIR || FOLDER_FAIL(top, "list", folder, error);
        inner.count = max_int(count, 0);
        for (int j = 0; ok && j < inner.count; j++)
            ok = add_entry(listing, &capacity, folder, inner.entries[j]->d_name, error);
        listing_free(&inner);
    }
    return ok;
}
