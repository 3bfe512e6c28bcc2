#include "scan/stack/read_plan.h"

#include "base/growing.h"

typedef struct CachedDecoder {
    Decoder decoder;
    struct CachedDecoder *next;
} CachedDecoder;

typedef struct ReadTask {
    const Stack *stack;
    StackRead read;
} ReadTask;

void decoder_cache_release(DecoderCache *decoders) {
    while (decoders->first) {
        CachedDecoder *cached = decoders->first;
        decoders->first = cached->next;
        decoder_release(&cached->decoder);
        free(cached);
    }
    pthread_mutex_destroy(&decoders->lock);
}

static CachedDecoder *take_decoder(DecoderCache *decoders, Error *error) {
    pthread_mutex_lock(&decoders->lock);
    CachedDecoder *cached = decoders->first;
    if (cached) decoders->first = cached->next;
    pthread_mutex_unlock(&decoders->lock);
    return cached ? cached : allocate(1, sizeof *cached, error);
}

static void put_decoder_back(DecoderCache *decoders, CachedDecoder *cached) {
    pthread_mutex_lock(&decoders->lock);
    cached->next = decoders->first;
    decoders->first = cached;
    pthread_mutex_unlock(&decoders->lock);
}

/* Whole blocks from pick `first` on, until they hold `wanted` picks. */
static Picks take_blocks(const Picks *picks, int first, int block, int64_t wanted) {
    Picks taken = {picks->picks + first, 0, picks->stride};
    do {
        taken.count += picks_in_block(picks, first + taken.count, block).count;
    } while (taken.count < wanted && first + taken.count < picks->count);
    return taken;
}

bool read_plan_add(ReadPlan *plan, const Stack *stack, const StackRead *read, Error *error) {
    if (read->planes.count == 0 || read->lines.count == 0) return true;
    if (stack->methods->delegate) return stack->methods->delegate(stack, read, plan, error);
    const int64_t task_lines = plan->task_bytes / ((int64_t)read->columns * pixel_bytes(read->type));
    StackRead part = *read;
    for (int p = 0; p < read->planes.count; p += part.planes.count) {
        part.planes = take_blocks(&read->planes, p, stack->block_planes, task_lines / read->lines.count);
        for (int l = 0; l < read->lines.count; l += part.lines.count) {
            part.lines = take_blocks(&read->lines, l, stack->block_lines, task_lines / part.planes.count);
            if (!MAKE_ROOM(plan->tasks, plan->task_count, plan->task_capacity, error)) return false;
            plan->tasks[plan->task_count++] = (ReadTask){stack, part};
        }
    }
    return true;
}

static bool run_task(void *context, int item, int thread, Error *error) {
    (void)thread; /* reads may come from several pools at once, so it cannot index the decoders */
    const ReadPlan *plan = context;
    const ReadTask *task = &plan->tasks[item];
    CachedDecoder *cached = take_decoder(plan->decoders, error);
    if (!cached) return false;
    const bool ok = task->stack->methods->read(task->stack, &task->read, &cached->decoder, error);
    put_decoder_back(plan->decoders, cached);
    return ok;
}

bool read_plan_run(ReadPlan *plan, DecoderCache *decoders, Pool *pool, Error *error) {
    plan->decoders = decoders;
    return pool_run(pool, plan->task_count, run_task, plan, error);
}

void read_plan_release(ReadPlan *plan) {
    heap_free(&plan->heap);
    free(plan->tasks);
}

static bool read_band(const Stack *stack, int plane, int first_line, int lines, DecoderCache *decoders, uint8_t *pixels,
                      Error *error) {
    ReadPlan plan = {.task_bytes = MEBIBYTE};
    Pick *picks = heap_allocate(&plan.heap, lines, sizeof(Pick), error);
    if (!picks) return false;
    for (int i = 0; i < lines; i++) picks[i] = (Pick){first_line + i, i};
    const StackRead read = {.planes = {&(Pick){plane, 0}, 1, 0},
                            .lines = {picks, lines, (int64_t)stack->columns * pixel_bytes(stack->type)},
                            .columns = stack->columns,
                            .type = stack->type,
                            .pixels = pixels};
    const bool ok = read_plan_add(&plan, stack, &read, error) && read_plan_run(&plan, decoders, NULL, error);
    read_plan_release(&plan);
    return ok;
}

bool stack_plane_holds_only(const Stack *stack, int plane, float value, DecoderCache *decoders, bool *only,
                            Error *error) {
    const int64_t line_bytes = (int64_t)stack->columns * pixel_bytes(stack->type);
    const int band = min_int(round_up((int)(MEBIBYTE / line_bytes), stack->block_lines), stack->lines);
    uint8_t *pixels = allocate(band, (size_t)line_bytes, error);
    bool ok = pixels != NULL;
    *only = true;
    /* The first block nearly always settles it. */
    for (int first = 0, lines = 0; ok && *only && first < stack->lines; first += lines) {
        lines = min_int(first == 0 ? stack->block_lines : band, stack->lines - first);
        ok = read_band(stack, plane, first, lines, decoders, pixels, error);
        *only = ok && pixels_all_equal(pixels, (int64_t)lines * stack->columns, stack->type, value);
    }
    free(pixels);
    return ok;
}

bool stack_plane_is_blank(const Stack *stack, int plane, DecoderCache *decoders, bool *blank, Error *error) {
    return stack_plane_holds_only(stack, plane, 0, decoders, blank, error) &&
           (*blank || stack->fill == 0 || stack_plane_holds_only(stack, plane, stack->fill, decoders, blank, error));
}
