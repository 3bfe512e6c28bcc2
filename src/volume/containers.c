/* The formats that keep many slices in a file. A container is laid out whole under its partial name, filled in any
 * order, and renamed when the volume is complete. Of n containers, number i % n takes slice i: a file accepts one
 * write at a time, and this way the writers of neighbouring slices do not meet. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "volume/journal.h"
#include "volume/nexus.h"
#include "volume/raw.h"
#include "volume/store.h"
#include "volume/tiff.h"

typedef enum { CONTAINER_ABSENT, CONTAINER_DAMAGED, CONTAINER_PARTIAL, CONTAINER_WHOLE } ContainerState;

typedef struct {
    Bytes header; /* all that comes before the voxels */
    int64_t file_bytes;
} Layout;

typedef struct Containers {
    int count;
    Layout layouts[2]; /* the second for parts that hold one slice more than the last */
    Bytes companion;
    ContainerState states[MAX_PARTS];
    Journal journal;
} Containers;

static const Layout *layout_of(const Store *store, int container) {
    return &store->containers->layouts[container < store->volume.shape.slices % store->containers->count];
}

static FileName name_of(const Store *store, int container) {
    return voxel_file_name(store->volume.format, container);
}

static SlicePlace locate(const Store *store, int slice) {
    const int count = store->containers->count, container = slice % count;
    return (SlicePlace){name_of(store, container),
                        layout_of(store, container)->header.size + slice / count * store->bytes_per_slice};
}

static bool lay_out(const Volume *volume, int slices, Layout *layout, Error *error) {
    if (volume->format == FORMAT_TIFF_STACK) {
        *layout = (Layout){{allocate(1, sizeof(TiffHeader), error), sizeof(TiffHeader)}, tiff_stack_bytes(volume)};
        if (layout->header.data) tiff_stack_header(volume, layout->header.data);
        return layout->header.data != NULL;
    }
    if (volume->format != FORMAT_RAW && !nexus_header(volume, slices, &layout->header, error)) return false;
    layout->file_bytes = layout->header.size + slices * volume_slice_bytes(volume);
    return true;
}

static bool open_store(Store *store, Error *error) {
    const Volume *volume = &store->volume;
    Containers *containers = store->containers = allocate(1, sizeof *containers, error);
    if (!containers) return false;
    const int slices = volume->shape.slices;
    const int count = containers->count = volume->format == FORMAT_HDF5_PARTS ? min_int(slices, MAX_PARTS) : 1;
    if (!journal_open(&containers->journal, store->folder, slices, error)) return false;
    for (int extra = 0; extra <= (slices % count != 0); extra++)
        if (!lay_out(volume, slices / count + extra, &containers->layouts[extra], error)) return false;
    store->bytes_per_slice = volume_slice_bytes(volume);
    store->largest_file = layout_of(store, 0)->file_bytes;
    if (volume->format == FORMAT_RAW) return raw_info(volume, &containers->companion, error);
    return volume->format != FORMAT_HDF5_PARTS || nexus_master(volume, count, &containers->companion, error);
}

static void close_store(Store *store) {
    Containers *containers = store->containers;
    if (!containers) return;
    journal_close(&containers->journal);
    for (int i = 0; i < COUNT_OF(containers->layouts); i++) free(containers->layouts[i].header.data);
    free(containers->companion.data);
    free(containers);
}

/* `state` becomes `if_sound` when the file has this layout's size and header, and damaged when it has not. */
static bool examine(const Store *store, const char *name, const Layout *layout, ContainerState if_sound,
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

static bool refresh(Store *store, Error *error) {
    Containers *containers = store->containers;
    if (!journal_load(&containers->journal, error)) return false;
    for (int i = 0; i < containers->count; i++) {
        const FileName name = name_of(store, i);
        ContainerState *state = &containers->states[i];
        *state = CONTAINER_ABSENT;
        if (!examine(store, name.text, layout_of(store, i), CONTAINER_WHOLE, state, error)) return false;
        if (*state == CONTAINER_ABSENT &&
            !examine(store, partial_name(name.text).text, layout_of(store, i), CONTAINER_PARTIAL, state, error))
            return false;
    }
    return true;
}

static bool verify(const Store *store, int slice, JournalEntry entry, int64_t *state, Error *error) {
    const SlicePlace place = locate(store, slice);
    const FileName name = partial_name(place.name.text);
    const int file = openat(store->folder->handle, name.text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return FOLDER_FAIL(store->folder, "open", name.text, error);
    JournalEntry found;
    const bool ok = journal_make_entry((SliceSource){{0}, file, place.offset}, store->bytes_per_slice, slice,
                                       entry.clipped, &found) ||
                    FOLDER_FAIL(store->folder, "read", name.text, error);
    close(file);
    *state = ok && found.digest == entry.digest ? entry.clipped : SLICE_DAMAGED;
    return ok;
}

static bool check(const Store *store, int slice, int64_t *state, Error *error) {
    const ContainerState container = store->containers->states[slice % store->containers->count];
    const JournalEntry entry = store->containers->journal.entries[slice];
    if (container == CONTAINER_WHOLE)
        *state = entry.digest ? max_int64(entry.clipped, SLICE_UNCOUNTED) : SLICE_UNCOUNTED;
    else if (container == CONTAINER_DAMAGED)
        *state = SLICE_DAMAGED;
    else if (container == CONTAINER_ABSENT || !entry.digest)
        *state = SLICE_MISSING;
    else if (store_has(store, slice))
        *state = store->states[slice];
    else
        return verify(store, slice, entry, state, error);
    return true;
}

static bool forget(const Store *store, int slice, Error *error) {
    Journal *journal = &store->containers->journal;
    if (!journal->entries[slice].digest) return true;
    journal->entries[slice] = (JournalEntry){0};
    return journal_write(journal, slice, journal->entries[slice], error);
}

/* The header comes last, so that a skeleton that was cut short is never taken up. */
static bool write_skeleton(const Store *store, const Layout *layout, int file) {
    return ftruncate(file, layout->file_bytes) == 0 &&
           (store->volume.format != FORMAT_TIFF_STACK || tiff_write_stack_directories(&store->volume, file)) &&
           write_at(file, layout->header.data, layout->header.size, 0);
}

static bool create(Store *store, int container, Error *error) {
    const Folder *folder = store->folder;
    const FileName name = name_of(store, container), partial = partial_name(name.text);
    for (int slice = container; slice < store->volume.shape.slices; slice += store->containers->count)
        if (!forget(store, slice, error)) return false;
    if (!folder_remove(folder, name.text, error)) return false;
    const int file = folder_create_file(folder, partial.text, error);
    if (file < 0) return false;
    const bool written = write_skeleton(store, layout_of(store, container), file);
    if (!folder_close_file(folder, partial.text, file, written, error)) {
        unlinkat(folder->handle, partial.text, 0);
        return false;
    }
    store->containers->states[container] = CONTAINER_PARTIAL;
    return true;
}

static bool prepare(Store *store, int first, int end, Error *error) {
    Containers *containers = store->containers;
    const char *companion = companion_name(store->volume.format);
    if (companion && !folder_remove(store->folder, companion, error)) return false;
    if (!journal_start(&containers->journal, first, end, error)) return false;
    for (int slice = first; slice < end; slice++) {
        const int container = slice % containers->count;
        if (store_has(store, slice)) continue;
        if (containers->states[container] != CONTAINER_PARTIAL && !create(store, container, error)) return false;
        if (!forget(store, slice, error)) return false;
    }
    return folder_flush(store->folder, error);
}

/* The file is closed before the entry is written: that is when a network file system takes the voxels, or refuses. */
static bool write_slice(const Store *store, int slice, Strips *whole, int64_t clipped, Error *error) {
    const SlicePlace place = locate(store, slice);
    const FileName name = partial_name(place.name.text);
    const int file = openat(store->folder->handle, name.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) return FOLDER_FAIL(store->folder, "open", name.text, error);
    JournalEntry entry = {0};
    const bool written =
        write_at(file, whole->current.voxels, store->bytes_per_slice, place.offset) &&
        journal_make_entry((SliceSource){.strip = whole->current}, store->bytes_per_slice, slice, clipped, &entry);
    return folder_close_file(store->folder, name.text, file, written, error) &&
           journal_write(&store->containers->journal, slice, entry, error);
}

static bool seal(Store *store, Error *error) {
    const Containers *containers = store->containers;
    for (int i = 0; i < containers->count; i++)
        if (containers->states[i] == CONTAINER_PARTIAL && !folder_commit(store->folder, name_of(store, i).text, error))
            return false;
    const char *name = companion_name(store->volume.format);
    if (!name) return true;
    const Layout companion = {containers->companion, containers->companion.size};
    ContainerState state = CONTAINER_ABSENT;
    return examine(store, name, &companion, CONTAINER_WHOLE, &state, error) &&
           (state == CONTAINER_WHOLE || folder_put(store->folder, name, containers->companion, error));
}

const StoreKind container_store = {open_store, refresh, check, prepare, write_slice, seal, locate, close_store, 0};
