#include "run/resources.h"

#include "run/machine.h"

bool resources_configure(Resources *resources, const RunSettings *settings, const Shard *shard, Error *error) {
    const int ranks = shard->local_count, threads = settings->threads ? settings->threads : machine_threads(ranks);
    resources->host_memory = settings->host_memory ? settings->host_memory : machine_memory(ranks);
    resources->gpu_memory = settings->gpu_memory;
    if (resources->pool && pool_size(resources->pool) == threads) return true;
    pool_destroy(resources->pool);
    resources->pool = pool_create(threads, error);
    return resources->pool != NULL;
}

void resources_request_devices(Resources *resources, BackendKind backend, const RunSettings *settings,
                               const Shard *shard) {
    const DeviceRequest request = {.backend = backend,
                                   .devices = settings->devices,
                                   .local_index = shard->local_index,
                                   .local_count = shard->local_count,
                                   .gpus_per_task = machine_gpus_per_task()};
    devices_request(&resources->devices, &request);
}

bool resources_prepare(Resources *resources, const RunSettings *settings, const Shard *shard, Error *error) {
    resources_request_devices(resources, settings->backend, settings, shard);
    return resources_configure(resources, settings, shard, error);
}

void resources_release(Resources *resources) {
    devices_close(&resources->devices);
    row_cache_drop(&resources->cache);
    pool_destroy(resources->pool);
}
