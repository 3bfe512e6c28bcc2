#include "volume/formats/containers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "volume/journal.h"

typedef enum { CONTAINER_ABSENT, CONTAINER_DAMAGED, CONTAINER_PARTIAL, CONTAINER_WHOLE } ContainerState;

typedef struct {
    int count;
    ContainerLayout layouts[2]; /* the second for parts that hold one slice more than the last */
    Bytes companion;
    ContainerState states[MAX_CONTAINERS];
    Journal journal;
} Containers;

static Containers *containers_of(const Store *store) {
    return store->state;
}

static const ContainerLayout *layout_of(const Store *store, int container) {
    return &containers_of(store)->layouts[container < store->volume.shape.slices % containers_of(store)->count];
}

static FileName name_of(const Store *store, int container) {
    return numbered_name(&store->format->voxel_files, container);
}

static SlicePlace locate(const Store *store, int slice) {
    const int count = containers_of(store)->count, container = slice % count;
    return (SlicePlace){name_of(store, container),
                        layout_of(store, container)->header.size + slice / count * store->bytes_per_slice};
}

static int container_count(const VolumeFormat *format, const VolumeShape *shape) {
    return min_int(shape ? shape->slices : INT_MAX, format->container->most_files);
}

static bool writes(const VolumeFormat *format, const VolumeShape *shape, const char *name) {
    const int number = number_in_name(&format->voxel_files, name);
    return (number >= 0 && number < container_count(format, shape)) || name_is_whole_or_partial(name, JOURNAL_NAME) ||
           name_is_whole_or_partial(name, format->container->companion);
}

static bool open_store(Store *store, Error *error) {
    const Volume *volume = &store->volume;
    const ContainerFormat *format = store->format->container;
    Containers *containers = store->state = allocate(1, sizeof *containers, error);
    if (!containers) return false;
    const int slices = volume->shape.slices;
    const int count = containers->count = container_count(store->format, &volume->shape);
    if (!journal_open(&containers->journal, store->folder, slices, error)) return false;
    for (int extra = 0; extra <= (slices % count != 0); extra++)
        if (!format->lay_out(volume, slices / count + extra, &containers->layouts[extra], error)) return false;
    store->bytes_per_slice = volume_slice_bytes(volume);
    store->largest_file = layout_of(store, 0)->file_bytes;
    return !format->companion || format->make_companion(volume, count, &containers->companion, error);
}

static void close_store(Store *store) {
    Containers *containers = containers_of(store);
    if (!containers) return;
    journal_close(&containers->journal);
    for (int i = 0; i < COUNT_OF(containers->layouts); i++) free(containers->layouts[i].header.data);
    free(containers->companion.data);
    free(containers);
}

/* Compares a file with the layout. `state` stays as it is for an absent file, becomes `if_sound` if the size and the
 * header match, and CONTAINER_DAMAGED if they do not. */
static bool compare_file(const Store *store, const char *name, const ContainerLayout *layout, ContainerState if_sound,
                         ContainerState *state, Error *error) {
    const Bytes head = {allocate(layout->header.size, 1, error), layout->header.size};
    int64_t size;
    const bool ok = head.data && folder_peek(store->folder, name, head, &size, error);
    if (ok && size >= 0) {
        const bool same_header = head.size == 0 || memcmp(head.data, layout->header.data, (size_t)head.size) == 0;
        *state = same_header && size == layout->file_bytes ? if_sound : CONTAINER_DAMAGED;
    }
    free(head.data);
    return ok;
}

static bool has_entries(const Store *store, int container) {
    for (int slice = container; slice < store->volume.shape.slices; slice += containers_of(store)->count)
        if (containers_of(store)->journal.entries[slice].digest) return true;
    return false;
}

static bool refresh(Store *store, Error *error) {
    Containers *containers = containers_of(store);
    if (!journal_load(&containers->journal, error)) return false;
    for (int i = 0; i < containers->count; i++) {
        const FileName name = name_of(store, i);
        ContainerState *state = &containers->states[i];
        *state = CONTAINER_ABSENT;
        if (!compare_file(store, name.text, layout_of(store, i), CONTAINER_WHOLE, state, error)) return false;
        if (*state != CONTAINER_ABSENT) continue;
        if (!compare_file(store, partial_name(name.text).text, layout_of(store, i), CONTAINER_PARTIAL, state, error))
            return false;
        /* A kill while it was being created has cost no slice. */
        if (*state == CONTAINER_DAMAGED && !has_entries(store, i)) *state = CONTAINER_ABSENT;
    }
    return true;
}

static bool verify_entry(const Store *store, int slice, JournalEntry entry, int64_t *state, Error *error) {
    const SlicePlace place = locate(store, slice);
    const FileName name = partial_name(place.name.text);
    const int file = openat(store->folder->handle, name.text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return FOLDER_FAIL(store->folder, "open", name.text, error);
    JournalEntry found;
    const bool ok = journal_make_entry((SliceSource){.file = file, .offset = place.offset}, store->bytes_per_slice,
                                       slice, entry.clipped, &found) ||
                    FOLDER_FAIL(store->folder, "read", name.text, error);
    close(file);
    *state = ok && found.digest == entry.digest ? entry.clipped : SLICE_DAMAGED;
    return ok;
}

static bool check(const Store *store, int slice, int64_t *state, Error *error) {
    const ContainerState container = containers_of(store)->states[slice % containers_of(store)->count];
    const JournalEntry entry = containers_of(store)->journal.entries[slice];
    if (container == CONTAINER_WHOLE)
        *state = entry.digest ? max_int64(entry.clipped, SLICE_UNCOUNTED) : SLICE_UNCOUNTED;
    else if (container == CONTAINER_DAMAGED)
        *state = SLICE_DAMAGED;
    else if (container == CONTAINER_ABSENT || !entry.digest)
        *state = SLICE_MISSING;
    else if (store_has(store, slice))
        *state = store->states[slice];
    else
        return verify_entry(store, slice, entry, state, error);
    return true;
}

static bool clear_entry(const Store *store, int slice, Error *error) {
    Journal *journal = &containers_of(store)->journal;
    if (!journal->entries[slice].digest) return true;
    journal->entries[slice] = (JournalEntry){0};
    return journal_write(journal, slice, journal->entries[slice], error);
}

/* The header is written last, so a kill on the way leaves a file that is not taken for sound. */
static bool write_empty_container(const Store *store, const ContainerLayout *layout, int file) {
    const ContainerFormat *format = store->format->container;
    return ftruncate(file, layout->file_bytes) == 0 &&
           (!format->write_trailer || format->write_trailer(&store->volume, file)) &&
           write_at(file, layout->header.data, layout->header.size, 0);
}

static bool create(Store *store, int container, Error *error) {
    const Folder *folder = store->folder;
    const FileName name = name_of(store, container), partial = partial_name(name.text);
    for (int slice = container; slice < store->volume.shape.slices; slice += containers_of(store)->count)
        if (!clear_entry(store, slice, error)) return false;
    if (!folder_remove(folder, name.text, error)) return false;
    const int file = folder_create_file(folder, partial.text, error);
    if (file < 0) return false;
    const bool written = write_empty_container(store, layout_of(store, container), file);
    if (!folder_close_file(folder, partial.text, file, written, error)) {
        unlinkat(folder->handle, partial.text, 0);
        return false;
    }
    containers_of(store)->states[container] = CONTAINER_PARTIAL;
    return true;
}

static bool prepare(Store *store, int first, int end, Error *error) {
    Containers *containers = containers_of(store);
    const char *companion = store->format->container->companion;
    if (companion && !folder_remove(store->folder, companion, error)) return false;
    if (!journal_start(&containers->journal, first, end, error)) return false;
    for (int slice = first; slice < end; slice++) {
        const int container = slice % containers->count;
        if (store_has(store, slice)) continue;
        if (containers->states[container] != CONTAINER_PARTIAL && !create(store, container, error)) return false;
        if (!clear_entry(store, slice, error)) return false;
    }
    return folder_flush(store->folder, error);
}

/* The file is closed before the entry is written: that is when a network file system takes the voxels, or refuses. */
static bool write_slice(const Store *store, Span block, Strips *whole, int64_t clipped, Error *error) {
    const int slice = block.first;
    const SlicePlace place = locate(store, slice);
    const FileName name = partial_name(place.name.text);
    const int file = openat(store->folder->handle, name.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) return FOLDER_FAIL(store->folder, "open", name.text, error);
    JournalEntry entry = {0};
    const bool written =
        write_at(file, whole->current.voxels, store->bytes_per_slice, place.offset) &&
        journal_make_entry((SliceSource){.strip = whole->current}, store->bytes_per_slice, slice, clipped, &entry);
    return folder_close_file(store->folder, name.text, file, written, error) &&
           journal_write(&containers_of(store)->journal, slice, entry, error);
}

static bool seal(Store *store, Error *error) {
    const Containers *containers = containers_of(store);
    for (int i = 0; i < containers->count; i++)
        if (containers->states[i] == CONTAINER_PARTIAL && !folder_commit(store->folder, name_of(store, i).text, error))
            return false;
    const char *name = store->format->container->companion;
    if (!name) return true;
    const ContainerLayout companion = {.header = containers->companion, .file_bytes = containers->companion.size};
    ContainerState state = CONTAINER_ABSENT;
    return compare_file(store, name, &companion, CONTAINER_WHOLE, &state, error) &&
           (state == CONTAINER_WHOLE || folder_put(store->folder, name, containers->companion, error));
}

const StoreMethods CONTAINER_METHODS = {.writes = writes,
                                        .open = open_store,
                                        .refresh = refresh,
                                        .check = check,
                                        .prepare = prepare,
                                        .write = write_slice,
                                        .seal = seal,
                                        .locate = locate,
                                        .close = close_store};
