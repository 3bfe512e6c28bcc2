#include "scan/stack/composite.h"

#include <math.h>
#include <xxhash.h>

#include "base/growing.h"
#include "base/order.h"
#include "scan/stack/read_plan.h"

/* Detectors built from modules leave up to about a tenth of each frame uncovered. */
static const double LEAST_COVERAGE = 0.85;

typedef struct {
    const Stack *stack;
    int plane;
} SourcePlane;

typedef struct {
    int64_t covered;     /* pixels */
    SourcePlane missing; /* the first source plane that was never written, if any */
} PlaneState;

struct Composite {
    Stack stack;
    struct Source {
        Stack *stack;
    } * sources;
    Piece *pieces;
    int source_count, source_capacity, piece_count, piece_capacity;
    PlaneState *states;
    int64_t most_covered;
    bool tiled; /* pieces are smaller than planes: gaps read as NaN, which marks bad pixels */
};

static int indices_at(const Indices *indices, int position) {
    return indices->list ? indices->list[position] : indices->first + position;
}

static int indices_last(const Indices *indices) {
    return indices_at(indices, indices->count - 1);
}

/* Of an index from the first to the last; negative if it is not among them. */
static int indices_position(const Indices *indices, int index) {
    if (!indices->list) return index - indices->first;
    const int position = count_below(indices->list, indices->count, index);
    return indices->list[position] == index ? position : -1;
}

/* The position of the first pick whose index is no less than `index`. */
static int first_pick_from(const Picks *picks, int index) {
    int low = 0, high = picks->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (picks->picks[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Replaces `picks` by those that the piece serves, in the source's indices. */
static bool translate(const Piece *piece, int axis, Picks *picks, ReadPlan *plan, Error *error) {
    const Indices *from = &piece->from[axis], *to = &piece->to[axis];
    const int first = first_pick_from(picks, to->first), stop = first_pick_from(picks, indices_last(to) + 1);
    if (first == stop || (!from->list && !to->list && from->first == to->first)) {
        *picks = (Picks){picks->picks + first, stop - first, picks->stride};
        return true;
    }
    Pick *translated = heap_allocate(&plan->heap, min_int(stop - first, to->count), sizeof(Pick), error);
    if (!translated) return false;
    int count = 0;
    for (int i = first; i < stop; i++) {
        const int position = indices_position(to, picks->picks[i].index);
        if (position >= 0) translated[count++] = (Pick){indices_at(from, position), picks->picks[i].slot};
    }
    *picks = (Picks){translated, count, picks->stride};
    return true;
}

static bool add_piece_to_plan(const Piece *piece, const StackRead *read, ReadPlan *plan, Error *error) {
    const Indices *columns = &piece->to[STACK_COLUMNS];
    const int first = max_int(columns->first, read->first_column);
    StackRead part = *read;
    part.columns = min_int(columns->first + columns->count, read->first_column + read->columns) - first;
    if (part.columns <= 0) return true;
    part.first_column = piece->from[STACK_COLUMNS].first + first - columns->first;
    part.pixels += (int64_t)(first - read->first_column) * pixel_bytes(read->type);
    if (!translate(piece, STACK_PLANES, &part.planes, plan, error)) return false;
    return part.planes.count == 0 || (translate(piece, STACK_LINES, &part.lines, plan, error) &&
                                      read_plan_add(plan, piece->source, &part, error));
}

static bool check_plane(const Stack *stack, int plane, Error *error) {
    const Composite *composite = (const Composite *)stack;
    const PlaneState *state = &composite->states[plane];
    if (state->missing.stack) return stack_check_plane(state->missing.stack, state->missing.plane, error);
    const double share = (double)state->covered / ((double)stack->lines * stack->columns);
    if (state->covered == composite->most_covered && share >= LEAST_COVERAGE) return true;
    return FAIL(error, STATUS_INPUT,
                "%s: frame %d has no source for %.3g%% of its pixels; the scan is incomplete: repair it, or leave the "
                "frame out with input.views or input.exclude",
                stack->name, plane, 100 * (1 - share));
}

static void fill_with_nan(const StackRead *read) {
    for (int p = 0; p < read->planes.count; p++)
        for (int l = 0; l < read->lines.count; l++) {
            float *line = (float *)stack_read_line(read, read->planes.picks[p], read->lines.picks[l]);
            for (int column = 0; column < read->columns; column++) line[column] = NAN;
        }
}

static bool delegate(const Stack *stack, const StackRead *read, ReadPlan *plan, Error *error) {
    const Composite *composite = (const Composite *)stack;
    for (int p = 0; p < read->planes.count; p++)
        if (!check_plane(stack, read->planes.picks[p].index, error)) return false;
    if (composite->tiled) fill_with_nan(read);
    for (int i = 0; i < composite->piece_count; i++)
        if (!add_piece_to_plan(&composite->pieces[i], read, plan, error)) return false;
    return true;
}

static void visit_extents(const Stack *stack, ExtentVisitor *visit, void *context) {
    const Composite *composite = (const Composite *)stack;
    for (int i = 0; i < composite->source_count; i++) {
        const Stack *source = composite->sources[i].stack;
        source->methods->visit_extents(source, visit, context);
    }
}

static void release(Stack *stack) {
    Composite *composite = (Composite *)stack;
    for (int i = 0; i < composite->source_count; i++) stack_destroy(composite->sources[i].stack);
    free(composite->sources);
    free(composite->pieces);
}

Composite *composite_create(const char *name, const char *kind, const uint64_t shape[3], Error *error) {
    static const StackMethods methods = {
        .delegate = delegate, .check_plane = check_plane, .visit_extents = visit_extents, .release = release};
    Composite *composite = stack_create(sizeof *composite, &methods, name, error);
    if (!composite) return NULL;
    stack_describe(&composite->stack, "%s", kind);
    if (stack_set_shape(&composite->stack, shape[0], shape[1], shape[2], error))
        composite->states = heap_allocate(&composite->stack.heap, composite->stack.planes, sizeof(PlaneState), error);
    if (composite->states) return composite;
    stack_destroy(&composite->stack);
    return NULL;
}

bool composite_add_source(Composite *composite, Stack *source, Error *error) {
    if (!MAKE_ROOM(composite->sources, composite->source_count, composite->source_capacity, error)) {
        stack_destroy(source);
        return false;
    }
    composite->sources[composite->source_count++].stack = source;
    Stack *stack = &composite->stack;
    if (source->type > stack->type) stack->type = source->type;
    if (stack->fill == 0) stack->fill = source->fill;
    stack->block_planes = max_int(stack->block_planes, source->block_planes);
    stack->block_lines = max_int(stack->block_lines, source->block_lines);
    stack->scratch_bytes = max_int64(stack->scratch_bytes, source->scratch_bytes);
    stack->arrangement = XXH3_64bits_withSeed(&source->arrangement, sizeof source->arrangement, stack->arrangement);
    return true;
}

static bool check_piece(const Stack *stack, const Piece *piece, Error *error) {
    static const char *const names[STACK_AXES] = {"frames", "rows", "columns"};
    const Stack *source = piece->source;
    const int source_shape[STACK_AXES] = {source->planes, source->lines, source->columns};
    const int shape[STACK_AXES] = {stack->planes, stack->lines, stack->columns};
    for (int axis = 0; axis < STACK_AXES; axis++) {
        if (indices_last(&piece->from[axis]) >= source_shape[axis])
            return FAIL(error, STATUS_INPUT,
                        "%s has %d %s, but %s needs %d of it; the scan is incomplete" DAMAGE_REMEDY, source->name,
                        source_shape[axis], names[axis], stack->name, indices_last(&piece->from[axis]) + 1);
        if (indices_last(&piece->to[axis]) >= shape[axis])
            return FAIL(error, STATUS_INPUT, "%s places %s outside itself" DAMAGE_REMEDY, stack->name, source->name);
    }
    return true;
}

static uint64_t hash_indices(const Indices *indices, uint64_t seed) {
    if (indices->list) return XXH3_64bits_withSeed(indices->list, (size_t)indices->count * sizeof *indices->list, seed);
    return XXH3_64bits_withSeed((int[]){indices->first, indices->count}, 2 * sizeof(int), seed);
}

bool composite_add_piece(Composite *composite, const Piece *piece, Error *error) {
    Stack *stack = &composite->stack;
    if (!check_piece(stack, piece, error) ||
        !MAKE_ROOM(composite->pieces, composite->piece_count, composite->piece_capacity, error))
        return false;
    composite->pieces[composite->piece_count++] = *piece;
    const int64_t area = (int64_t)piece->to[STACK_LINES].count * piece->to[STACK_COLUMNS].count;
    composite->tiled = composite->tiled || area < (int64_t)stack->lines * stack->columns;
    for (int i = 0; i < piece->to[STACK_PLANES].count; i++) {
        PlaneState *state = &composite->states[indices_at(&piece->to[STACK_PLANES], i)];
        const SourcePlane plane = {piece->source, indices_at(&piece->from[STACK_PLANES], i)};
        Error unwritten;
        if (!state->missing.stack && !stack_check_plane(plane.stack, plane.plane, &unwritten)) state->missing = plane;
        state->covered += area;
        composite->most_covered = max_int64(composite->most_covered, state->covered);
    }
    for (int axis = 0; axis < STACK_AXES; axis++)
        stack->arrangement = hash_indices(&piece->to[axis], hash_indices(&piece->from[axis], stack->arrangement));
    return true;
}

bool composite_finish(Composite *composite, Error *error) {
    Stack *stack = &composite->stack;
    if (composite->most_covered > (int64_t)stack->lines * stack->columns)
        return FAIL(error, STATUS_INPUT, "%s has two sources for the same pixels; write it again without the overlap",
                    stack->name);
    if (composite->tiled) stack->type = PIXEL_FLOAT32;
    if (composite->source_count > 0)
        stack_describe(stack, " over %d source%s: %s", composite->source_count, composite->source_count > 1 ? "s" : "",
                       composite->sources[0].stack->storage);
    return true;
}
