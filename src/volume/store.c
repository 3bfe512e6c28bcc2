#include "volume/store.h"

#include <stdlib.h>

BlockLayout store_layout(const VolumeFormat *format, const Volume *volume) {
    BlockLayout layout = {.depth = format->depth, .strip_bytes = format->methods->strip_bytes};
    if (format->methods->lay_out_chunks) format->methods->lay_out_chunks(volume, &layout);
    return layout;
}

bool store_open(Store *store, const VolumeFormat *format, const Folder *folder, const Volume *volume, Error *error) {
    *store = (Store){.format = format,
                     .folder = folder,
                     .volume = *volume,
                     .layout = store_layout(format, volume),
                     .states = allocate(volume->shape.slices, sizeof *store->states, error)};
    json_incref(volume->provenance);
    if (!store->states) return false;
    for (int slice = 0; slice < volume->shape.slices; slice++) atomic_init(&store->states[slice], SLICE_MISSING);
    return store->format->methods->open(store, error);
}

void store_close(Store *store) {
    if (store->format && store->format->methods->close) store->format->methods->close(store);
    json_decref(store->volume.provenance);
    free((void *)store->states);
    *store = (Store){0};
}

void store_set_state(Store *store, Span block, int64_t state) {
    for (int slice = block.first; slice < block.end; slice++)
        store->states[slice] = slice == block.first ? state : min_int64(state, 0);
}

typedef struct {
    Store *store;
    int first;
} CheckedSlices;

static bool check_block(void *context, int item, int thread, Error *error) {
    (void)thread;
    const CheckedSlices *checked = context;
    Store *store = checked->store;
    const int first = checked->first + item * store->layout.depth;
    int64_t state;
    if (!store->format->methods->check(store, first, &state, error)) return false;
    store_set_state(store, (Span){first, min_int(first + store->layout.depth, store->volume.shape.slices)}, state);
    return true;
}

bool store_check(Store *store, int first, int end, Pool *pool, Error *error) {
    const StoreMethods *methods = store->format->methods;
    return (!methods->refresh || methods->refresh(store, error)) &&
           pool_run(pool, divide_up(end - first, store->layout.depth), check_block,
                    &(CheckedSlices){.store = store, .first = first}, error);
}

int store_count(const Store *store, int first, int end, int64_t state) {
    int count = 0;
    for (int slice = first; slice < end; slice++) count += store->states[slice] <= state;
    return count;
}

int64_t store_clipped(const Store *store) {
    int64_t clipped = 0;
    for (int slice = 0; slice < store->volume.shape.slices; slice++) {
        if (store->states[slice] < 0) return -1;
        clipped += store->states[slice];
    }
    return clipped;
}
