#include "scan/stack/read_plan.h"

#include <string.h>

#include "base/growing.h"
#include "base/stop.h"

typedef struct ShelvedDecoder {
    Decoder decoder;
    struct ShelvedDecoder *next;
} ShelvedDecoder;

typedef struct ReadTask {
    const Stack *stack;
    StackRead request;
} ReadTask;

typedef struct PickList {
    struct PickList *next;
    Pick picks[];
} PickList;

void decoder_shelf_init(DecoderShelf *shelf) {
    pthread_mutex_init(&shelf->lock, NULL);
    shelf->first = NULL;
}

void decoder_shelf_release(DecoderShelf *shelf) {
    while (shelf->first) {
        ShelvedDecoder *shelved = shelf->first;
        shelf->first = shelved->next;
        decoder_release(&shelved->decoder);
        free(shelved);
    }
    pthread_mutex_destroy(&shelf->lock);
}

static ShelvedDecoder *take_decoder(DecoderShelf *shelf, Error *error) {
    pthread_mutex_lock(&shelf->lock);
    ShelvedDecoder *shelved = shelf->first;
    if (shelved) shelf->first = shelved->next;
    pthread_mutex_unlock(&shelf->lock);
    return shelved ? shelved : allocate(1, sizeof *shelved, error);
}

static void put_decoder_back(DecoderShelf *shelf, ShelvedDecoder *shelved) {
    pthread_mutex_lock(&shelf->lock);
    shelved->next = shelf->first;
    shelf->first = shelved;
    pthread_mutex_unlock(&shelf->lock);
}

Pick *read_plan_picks(ReadPlan *plan, int count, Error *error) {
    PickList *list = allocate(1, sizeof *list + (size_t)count * sizeof(Pick), error);
    if (!list) return NULL;
    list->next = plan->pick_lists;
    plan->pick_lists = list;
    return list->picks;
}

/* Whole blocks from pick `first` on, until they hold `wanted` picks. */
static Picks take_blocks(const Picks *picks, int first, int block, int64_t wanted) {
    Picks taken = {picks->picks + first, 0, picks->stride};
    do {
        taken.count += picks_in_block(picks, first + taken.count, block).count;
    } while (taken.count < wanted && first + taken.count < picks->count);
    return taken;
}

bool read_plan_add(ReadPlan *plan, const Stack *stack, const StackRead *request, Error *error) {
    if (request->planes.count == 0 || request->lines.count == 0) return true;
    if (stack->methods->delegate) return stack->methods->delegate(stack, request, plan, error);
    const int64_t task_lines = plan->task_bytes / ((int64_t)request->columns * pixel_bytes(request->type));
    StackRead part = *request;
    for (int p = 0; p < request->planes.count; p += part.planes.count) {
        part.planes = take_blocks(&request->planes, p, stack->block_planes, task_lines / request->lines.count);
        for (int l = 0; l < request->lines.count; l += part.lines.count) {
            part.lines = take_blocks(&request->lines, l, stack->block_lines, task_lines / part.planes.count);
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
    ShelvedDecoder *shelved = take_decoder(plan->shelf, error);
    if (!shelved) return false;
    const bool ok = task->stack->methods->read(task->stack, &task->request, &shelved->decoder, error);
    put_decoder_back(plan->shelf, shelved);
    return ok;
}

bool read_plan_run(ReadPlan *plan, DecoderShelf *shelf, Pool *pool, Error *error) {
    plan->shelf = shelf;
    if (pool) return pool_run(pool, plan->task_count, run_task, plan, error);
    for (int i = 0; i < plan->task_count; i++)
        if (!keep_running(error) || !run_task(plan, i, 0, error)) return false;
    return true;
}

void read_plan_release(ReadPlan *plan) {
    while (plan->pick_lists) {
        PickList *list = plan->pick_lists;
        plan->pick_lists = list->next;
        free(list);
    }
    free(plan->tasks);
    *plan = (ReadPlan){0};
}

bool bytes_are_zero(const uint8_t *bytes, int64_t count) {
    return count == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, (size_t)count - 1) == 0);
}

static bool read_band(const Stack *stack, int plane, int first_line, int lines, DecoderShelf *shelf, uint8_t *pixels,
                      Error *error) {
    ReadPlan plan = {.task_bytes = MEBIBYTE};
    Pick *picks = read_plan_picks(&plan, lines, error);
    if (!picks) return false;
    for (int i = 0; i < lines; i++) picks[i] = (Pick){first_line + i, i};
    const StackRead request = {.planes = {&(Pick){plane, 0}, 1, 0},
                               .lines = {picks, lines, (int64_t)stack->columns * pixel_bytes(stack->type)},
                               .columns = stack->columns,
                               .type = stack->type,
                               .pixels = pixels};
    const bool ok = read_plan_add(&plan, stack, &request, error) && read_plan_run(&plan, shelf, NULL, error);
    read_plan_release(&plan);
    return ok;
}

bool stack_plane_is_blank(const Stack *stack, int plane, DecoderShelf *shelf, bool *blank, Error *error) {
    const int64_t line_bytes = (int64_t)stack->columns * pixel_bytes(stack->type);
    const int band = min_int(round_up((int)(MEBIBYTE / line_bytes), stack->block_lines), stack->lines);
    uint8_t *pixels = allocate(band, (size_t)line_bytes, error);
    bool ok = pixels != NULL;
    *blank = true;
    /* The first block nearly always settles it. */
    for (int first = 0, lines = 0; ok && *blank && first < stack->lines; first += lines) {
        lines = min_int(first == 0 ? stack->block_lines : band, stack->lines - first);
        ok = read_band(stack, plane, first, lines, shelf, pixels, error);
        *blank = ok && bytes_are_zero(pixels, lines * line_bytes);
    }
    free(pixels);
    return ok;
}
