/* The fingerprint is a hash of the shapes, angles and frame lists, the stored size of every chunk or page, and the
 * stored pixels: all of a small stack, and samples spread over a large one. Nothing in it depends on a path, an inode
 * or a time. Output folders record it, so a change to what is hashed stops earlier runs from resuming.
 * The write stamp is a hash of the files' sizes and modification times, which notices what the samples miss. */
#include "scan/steps.h"

#include <stdio.h>
#include <xxhash.h>

#include "base/growing.h"

enum {
    WHOLE_BYTES = 16 << 20, /* a stack up to this size is hashed whole */
    PIECE_BYTES = 64 << 10,
    SAMPLE_BYTES = 4 << 10,
    LEAST_SAMPLES = 256,
    MOST_SAMPLES = 4096, /* in between, one per plane */
    PIECES_PER_TASK = 32,
};

typedef struct {
    FileExtent extent;
    uint64_t hash;
} Probe;

typedef struct {
    XXH3_state_t *state;
    int64_t total, passed; /* bytes of all extents; of those visited so far */
    int sample_count;      /* 0 for the whole */
    Probe *probes;
    int count, capacity;
    bool ok;
    Error *error;
} Sampler;

static void hash_bytes(XXH3_state_t *state, const void *bytes, int count, size_t size) {
    XXH3_128bits_update(state, &count, sizeof count);
    if (count > 0) XXH3_128bits_update(state, bytes, (size_t)count * size);
}

static void hash_size(void *context, FileExtent extent) {
    Sampler *sampler = context;
    XXH3_128bits_update(sampler->state, &extent.bytes, sizeof extent.bytes);
    sampler->total += extent.bytes;
}

/* One sample in each equal share of the bytes, at a place within it that follows the golden ratio. */
static int64_t sample_position(const Sampler *sampler, int sample) {
    const int64_t share = sampler->total / sampler->sample_count;
    return sample * share + share / 1024 * ((512 + sample * 633) % 1024);
}

static void add_probe(Sampler *sampler, FileExtent extent, int64_t start, int64_t bytes) {
    sampler->ok = sampler->ok && MAKE_ROOM(sampler->probes, sampler->count, sampler->capacity, sampler->error);
    if (sampler->ok)
        sampler->probes[sampler->count++] =
            (Probe){{extent.file, extent.offset + start, min_int64(bytes, extent.bytes - start)}, 0};
}

static void place_probes(void *context, FileExtent extent) {
    Sampler *sampler = context;
    for (int64_t start = 0; sampler->sample_count == 0 && start < extent.bytes; start += PIECE_BYTES)
        add_probe(sampler, extent, start, PIECE_BYTES);
    while (sampler->ok && sampler->sample_count > 0 && sampler->count < sampler->sample_count) {
        const int64_t start = sample_position(sampler, sampler->count) - sampler->passed;
        if (start >= extent.bytes) break;
        add_probe(sampler, extent, start, SAMPLE_BYTES);
    }
    sampler->passed += extent.bytes;
}

static bool hash_probes(void *context, int item, int thread, Error *error) {
    (void)thread;
    const Sampler *sampler = context;
    uint8_t bytes[PIECE_BYTES];
    bool ok = true;
    for (int i = item * PIECES_PER_TASK; ok && i < min_int((item + 1) * PIECES_PER_TASK, sampler->count); i++) {
        const FileExtent *extent = &sampler->probes[i].extent;
        const int descriptor = input_file_begin_reads(extent->file, error);
        ok = descriptor >= 0 && input_file_read(extent->file, descriptor, bytes, extent->bytes, extent->offset, error);
        ok = input_file_end_reads(extent->file, descriptor, error) && ok;
        if (ok) sampler->probes[i].hash = XXH3_64bits(bytes, (size_t)extent->bytes);
    }
    return ok;
}

static bool hash_stack(XXH3_state_t *state, const Stack *stack, Pool *pool, Error *error) {
    hash_bytes(state, (int[]){stack->planes, stack->lines, stack->columns, (int)stack->type}, 4, sizeof(int));
    hash_bytes(state, &stack->arrangement, 1, sizeof stack->arrangement);
    Sampler sampler = {.state = state, .ok = true, .error = error};
    stack->methods->visit_extents(stack, hash_size, &sampler);
    if (sampler.total > WHOLE_BYTES) sampler.sample_count = clamp_int(stack->planes, LEAST_SAMPLES, MOST_SAMPLES);
    stack->methods->visit_extents(stack, place_probes, &sampler);
    const bool ok =
        sampler.ok && pool_run(pool, divide_up(sampler.count, PIECES_PER_TASK), hash_probes, &sampler, error);
    for (int i = 0; ok && i < sampler.count; i++) XXH3_128bits_update(state, &sampler.probes[i].hash, sizeof(uint64_t));
    free(sampler.probes);
    return ok;
}

static void write_digest(const XXH3_state_t *state, char text[33]) {
    const XXH128_hash_t digest = XXH3_128bits_digest(state);
    snprintf(text, 33, "%016llx%016llx", (unsigned long long)digest.high64, (unsigned long long)digest.low64);
}

/* The centre is left out, since it counts as a parameter. */
static void hash_origin(XXH3_state_t *state, const Scan *scan) {
    const Origin *origin = &scan->origin;
    const double numbers[] = {origin->level_zero, origin->level_step, origin->per_cm, origin->binning,
                              origin->opaque_level};
    if (origin->recorded || scan->values == VALUES_VOLUME)
        hash_bytes(state, numbers, COUNT_OF(numbers), sizeof *numbers);
    if (origin->shifts) hash_bytes(state, origin->shifts, scan->frames[FRAMES_VIEWS].count, sizeof *origin->shifts);
}

static bool hash_scan(XXH3_state_t *state, Scan *scan, Pool *pool, Error *error) {
    const ScanSources *sources = scan->sources;
    const Stack *views = views_of(scan)->stack;
    if (!hash_stack(state, views, pool, error)) return false;
    write_digest(state, scan->views_fingerprint);
    for (int kind = 0; kind < FRAME_KINDS; kind++)
        for (int i = 0; i < sources->subset_counts[kind]; i++) {
            const FrameSubset *subset = &sources->subsets[kind][i];
            hash_bytes(state, (int[]){kind, subset->sinograms}, 2, sizeof(int));
            hash_bytes(state, subset->indices, subset->count, sizeof *subset->indices);
            if (subset->stack != views && !hash_stack(state, subset->stack, pool, error)) return false;
        }
    hash_bytes(state, scan->angles, scan->frames[FRAMES_VIEWS].count, sizeof *scan->angles);
    hash_bytes(state, scan->views_before_flat, scan->frames[FRAMES_FLATS].count, sizeof *scan->views_before_flat);
    hash_origin(state, scan);
    write_digest(state, scan->fingerprint);
    return true;
}

typedef struct {
    ScanSources *sources;
    bool ok;
    Error *error;
} FileLister;

/* A file's extents follow one another. */
static void list_file(void *context, FileExtent extent) {
    FileLister *lister = context;
    ScanSources *sources = lister->sources;
    if (sources->file_count > 0 && sources->files[sources->file_count - 1].file == extent.file) return;
    lister->ok = lister->ok && MAKE_ROOM(sources->files, sources->file_count, sources->file_capacity, lister->error);
    if (lister->ok) sources->files[sources->file_count++].file = extent.file;
}

static bool stamp_files(XXH3_state_t *state, Scan *scan, Error *error) {
    ScanSources *sources = scan->sources;
    FileLister lister = {.sources = sources, .ok = true, .error = error};
    for (int i = 0; i < sources->stack_count; i++)
        sources->stacks[i]->methods->visit_extents(sources->stacks[i], list_file, &lister);
    XXH3_128bits_reset(state);
    for (int i = 0; i < sources->file_count; i++) {
        const InputFile *file = sources->files[i].file;
        hash_bytes(state, (int64_t[]){file->size, file->modified.tv_sec, file->modified.tv_nsec}, 3, sizeof(int64_t));
    }
    write_digest(state, scan->write_stamp);
    return lister.ok;
}

bool scan_set_fingerprints(Scan *scan, Pool *pool, Error *error) {
    XXH3_state_t *state = XXH3_createState();
    if (!state) return FAIL(error, STATUS_FAILED, "not enough memory for the scan's fingerprint");
    XXH3_128bits_reset(state);
    const bool ok = hash_scan(state, scan, pool, error) && stamp_files(state, scan, error);
    XXH3_freeState(state);
    return ok;
}
