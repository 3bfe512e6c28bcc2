#include "base/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/sizes.h"

enum { PAGE_BYTES = 4096, TOUCHED_AT_ONCE = 4 << 20 };

/* AddressSanitizer guards only what comes from the heap. */
#ifdef __SANITIZE_ADDRESS__
static const bool use_heap = true;
#else
static const bool use_heap = false;
#endif

void *pages_allocate(int64_t bytes, Error *error) {
    void *memory = NULL;
    if (use_heap) {
        if (posix_memalign(&memory, PAGE_BYTES, (size_t)bytes) == 0) return memory;
    } else {
        memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory != MAP_FAILED) {
            madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
            return memory;
        }
    }
    error_set(error, STATUS_FAILED, "not enough memory for a buffer of %s; lower run.host_memory",
              format_bytes(bytes).text);
    return NULL;
}

void pages_release(void *memory, int64_t bytes) {
    if (use_heap)
        free(memory);
    else if (memory)
        munmap(memory, (size_t)bytes);
}

typedef struct {
    char *memory;
    int64_t bytes;
} Touch;

static bool touch_part(void *context, int part, int thread, Error *error) {
    (void)thread, (void)error;
    const Touch *touch = context;
    const int64_t first = (int64_t)part * TOUCHED_AT_ONCE, end = min_int64(first + TOUCHED_AT_ONCE, touch->bytes);
    for (int64_t at = first; at < end; at += PAGE_BYTES) touch->memory[at] = 0;
    return true;
}

void *pages_allocate_touched(int64_t bytes, Pool *pool, Error *error) {
    Touch touch = {pages_allocate(bytes, error), bytes};
    const int parts = (int)((bytes + TOUCHED_AT_ONCE - 1) / TOUCHED_AT_ONCE);
    if (touch.memory && pool_run(pool, parts, touch_part, &touch, error)) return touch.memory;
    pages_release(touch.memory, bytes);
    return NULL;
}
