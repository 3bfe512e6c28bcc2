/* A radix sort, which is stable, as the GPU's is. */
#include <string.h>

#include "cpu/primitives.h"

typedef struct {
    uint32_t key;
    int column;
} Entry;

static int64_t thread_bytes(const SortJob *job) {
    return 2 * (int64_t)sizeof(Entry) * job->extent.columns;
}

int64_t cpu_sort_scratch(const Device *device, const SortJob *job) {
    return scratch_for_threads(device, thread_bytes(job));
}

/* Floats order like their bits once the negative ones are inverted and the others get the top bit. */
static uint32_t key_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

static float value_of(uint32_t key) {
    const uint32_t bits = key >> 31 ? key ^ 1U << 31 : ~key;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void sort_by_byte(const Entry *from, Entry *to, int count, int shift) {
    int starts[257] = {0};
    for (int i = 0; i < count; i++) starts[(from[i].key >> shift & 255) + 1]++;
    for (int byte = 1; byte < 256; byte++) starts[byte] += starts[byte - 1];
    for (int i = 0; i < count; i++) to[starts[from[i].key >> shift & 255]++] = from[i];
}

static void sort_line(const void *shared, int plane, int line, int thread) {
    const SortJob *job = shared;
    const int count = job->extent.columns;
    float *values = line_of(&job->values, plane, line);
    int *order = (int *)job->order.base + line_offset(&job->order, plane, line);
    Entry *entries = scratch_of_thread(job->scratch, thread_bytes(job), thread), *spare = entries + count;
    for (int column = 0; column < count; column++) entries[column] = (Entry){key_of(values[column]), column};
    for (int shift = 0; shift < 32; shift += 16) {
        sort_by_byte(entries, spare, count, shift);
        sort_by_byte(spare, entries, count, shift + 8);
    }
    for (int rank = 0; rank < count; rank++) {
        values[rank] = value_of(entries[rank].key);
        order[rank] = entries[rank].column;
    }
}

bool cpu_sort(Device *device, const SortJob *job, Error *error) {
    return cpu_each_line(device, &job->extent, sort_line, job, error);
}
