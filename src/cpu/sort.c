/* Sorts the columns of sinograms: a radix sort, which is stable, as the GPU's is. */
#include <string.h>

#include "cpu/device.h"

typedef struct {
    uint32_t key;
    int view;
} Entry;

void cpu_prepare_sort(CpuDevice *device, const Workload *workload, Arena *arena) {
    if (workload->sorted_lines)
        device->sort_scratch =
            cpu_take_scratch(device, 2 * (int64_t)sizeof(Entry) * device->plan->selection.views, arena);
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

typedef struct {
    const CpuDevice *device;
    const RingJob *job;
} Columns;

static void sort_column(const void *context, int slice, int column, int thread) {
    const Columns *columns = context;
    const RingJob *job = columns->job;
    float *values = line_of(&job->sorted, slice, column);
    int *order = (int *)job->order.base + line_offset(&job->order, slice, column);
    Entry *entries = scratch_of(&columns->device->sort_scratch, thread), *spare = entries + job->views;
    for (int view = 0; view < job->views; view++) entries[view] = (Entry){key_of(values[view]), view};
    for (int shift = 0; shift < 32; shift += 16) {
        sort_by_byte(entries, spare, job->views, shift);
        sort_by_byte(spare, entries, job->views, shift + 8);
    }
    for (int rank = 0; rank < job->views; rank++) {
        values[rank] = value_of(entries[rank].key);
        order[rank] = entries[rank].view;
    }
}

bool cpu_sort_columns(Device *device, const RingJob *job, Error *error) {
    const Columns columns = {cpu_of(device), job};
    return cpu_each_line(device, &job->extent, sort_column, &columns, error);
}
