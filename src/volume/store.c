#include "volume/store.h"

#include <stdlib.h>

bool store_open(Store *store, const VolumeFormat *format, const Folder *folder, const Volume *volume, Error *error) {
    *store = (Store){.format = format,
                     .folder = folder,
                     .volume = *volume,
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

typedef struct {
    Store *store;
    int first;
} CheckedSlices;

static bool check_slice(void *context, int item, int thread, Error *error) {
    (void)thread;
    const CheckedSlices *checked = context;
    Store *store = checked->store;
    int64_t state;
    if (!store->format->methods->check(store, checked->first + item, &state, error)) return false;
    store->states[checked->first + item] = state;
    return true;
}

bool store_check(Store *store, int first, int end, Pool *pool, Error *error) {
    return store->format->methods->refresh(store, error) &&
           pool_run(pool, end - first, check_slice, &(CheckedSlices){.store = store, .first = first}, error);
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
