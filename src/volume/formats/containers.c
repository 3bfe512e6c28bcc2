#include "volume/formats/containers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "volume/journal.h"

typedef enum { CONTAINER_ABSENT, CONTAINER_DAMAGED, CONTAINER_PARTIAL, CONTAINER_WHOLE } ContainerState;

/* The kinds of file. A long container holds one slice more than the last. */
enum { SHORT_CONTAINER, LONG_CONTAINER, COMPANION, FILE_KINDS };

typedef struct {
    ContainerState state;
    HeaderEncoding encoding;
} FoundFile;

typedef struct {
    int count;
    ContainerLayout layouts[ENCODING_COUNT][FILE_KINDS];
    FoundFile files[MAX_CONTAINERS];
    Journal journal;
} Containers;

static Containers *containers_of(const Store *store) {
    return store->state;
}

/* Only the volumes of the first release, which have no provenance, come in more than one. */
static HeaderEncoding encoding_count(const Store *store) {
    return store->volume.provenance ? ENCODING_STANDARD + 1 : ENCODING_COUNT;
}

static int kind_of(const Store *store, int container) {
    return container < store->volume.shape.slices % containers_of(store)->count ? LONG_CONTAINER : SHORT_CONTAINER;
}

static const ContainerLayout *layout_of(const Store *store, int container) {
    const Containers *containers = containers_of(store);
    return &containers->layouts[containers->files[container].encoding][kind_of(store, container)];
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

/* Of a format that has one. */
static FileName companion_name(const VolumeFormat *format) {
    return content_name(format->content, format->container->companion);
}

static bool writes(const VolumeFormat *format, const VolumeShape *shape, const char *name) {
    const int number = number_in_name(&format->voxel_files, name);
    return (number >= 0 && number < container_count(format, shape)) || name_is_whole_or_partial(name, JOURNAL_NAME) ||
           (format->container->companion && name_is_whole_or_partial(name, companion_name(format).text));
}

static bool lay_out_files(const Store *store, HeaderEncoding encoding, Error *error) {
    const Volume *volume = &store->volume;
    const ContainerFormat *format = store->format->container;
    ContainerLayout *layouts = containers_of(store)->layouts[encoding];
    const int slices = volume->shape.slices, count = containers_of(store)->count;
    const bool ok =
        format->lay_out(volume, encoding, slices / count, &layouts[SHORT_CONTAINER], error) &&
        (slices % count == 0 ||
         format->lay_out(volume, encoding, slices / count + 1, &layouts[LONG_CONTAINER], error)) &&
        (!format->companion || format->make_companion(volume, encoding, count, &layouts[COMPANION].header, error));
    layouts[COMPANION].file_bytes = layouts[COMPANION].header.size;
    return ok;
}

static bool open_store(Store *store, Error *error) {
    const Volume *volume = &store->volume;
    Containers *containers = store->state = allocate(1, sizeof *containers, error);
    if (!containers) return false;
    containers->count = container_count(store->format, &volume->shape);
    if (!journal_open(&containers->journal, store->folder, volume->shape.slices, error)) return false;
    for (HeaderEncoding encoding = 0; encoding < encoding_count(store); encoding++)
        if (!lay_out_files(store, encoding, error)) return false;
    store->bytes_per_slice = volume_slice_bytes(volume);
    store->largest_file = layout_of(store, 0)->file_bytes;
    return true;
}

static void close_store(Store *store) {
    Containers *containers = containers_of(store);
    if (!containers) return;
    journal_close(&containers->journal);
    for (HeaderEncoding encoding = 0; encoding < ENCODING_COUNT; encoding++)
        for (int kind = 0; kind < FILE_KINDS; kind++) free(containers->layouts[encoding][kind].header.data);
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

/* As compare_file(), with each encoding in turn until one matches. */
static bool identify_file(const Store *store, const char *name, int kind, ContainerState if_sound, FoundFile *found,
                          Error *error) {
    *found = (FoundFile){.state = CONTAINER_ABSENT};
    for (HeaderEncoding encoding = 0; encoding < encoding_count(store); encoding++) {
        if (!compare_file(store, name, &containers_of(store)->layouts[encoding][kind], if_sound, &found->state, error))
            return false;
        if (found->state == if_sound) found->encoding = encoding;
        if (found->state != CONTAINER_DAMAGED) break;
    }
    return true;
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
        FoundFile *file = &containers->files[i];
        if (!identify_file(store, name.text, kind_of(store, i), CONTAINER_WHOLE, file, error)) return false;
        if (file->state != CONTAINER_ABSENT) continue;
        if (!identify_file(store, partial_name(name.text).text, kind_of(store, i), CONTAINER_PARTIAL, file, error))
            return false;
        /* A kill while it was being created has cost no slice. */
        if (file->state == CONTAINER_DAMAGED && !has_entries(store, i)) file->state = CONTAINER_ABSENT;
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
    const ContainerState container = containers_of(store)->files[slice % containers_of(store)->count].state;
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
    containers_of(store)->files[container].state = CONTAINER_PARTIAL;
    return true;
}

static bool prepare(Store *store, int first, int end, Error *error) {
    Containers *containers = containers_of(store);
    if (store->format->container->companion && !folder_remove(store->folder, companion_name(store->format).text, error))
        return false;
    if (!journal_start(&containers->journal, first, end, error)) return false;
    for (int slice = first; slice < end; slice++) {
        const int container = slice % containers->count;
        if (store_has(store, slice)) continue;
        if (containers->files[container].state != CONTAINER_PARTIAL && !create(store, container, error)) return false;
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
        if (containers->files[i].state == CONTAINER_PARTIAL &&
            !folder_commit(store->folder, name_of(store, i).text, error))
            return false;
    if (!store->format->container->companion) return true;
    const FileName name = companion_name(store->format);
    FoundFile found;
    return identify_file(store, name.text, COMPANION, CONTAINER_WHOLE, &found, error) &&
           (found.state == CONTAINER_WHOLE ||
            folder_put(store->folder, name.text, containers->layouts[ENCODING_STANDARD][COMPANION].header, error));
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
