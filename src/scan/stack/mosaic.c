#include "scan/stack/mosaic.h"

#include <math.h>
#include <xxhash.h>

#include "scan/stack/growing.h"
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

struct Mosaic {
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

static int span_at(const Span *span, int position) {
    return span->list ? span->list[position] : span->first + position;
}

static int span_last(const Span *span) {
    return span_at(span, span->count - 1);
}

static int compare_ints(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* Negative for an index between the span's ends that it lacks. */
static int span_position(const Span *span, int index) {
    if (!span->list) return index - span->first;
    const int *found = bsearch(&index, span->list, (size_t)span->count, sizeof index, compare_ints);
    return found ? (int)(found - span->list) : -1;
}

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
    const Span *from = &piece->from[axis], *to = &piece->to[axis];
    const int first = first_pick_from(picks, to->first), stop = first_pick_from(picks, span_last(to) + 1);
    if (first == stop || (!from->list && !to->list && from->first == to->first)) {
        *picks = (Picks){picks->picks + first, stop - first, picks->stride};
        return true;
    }
    Pick *translated = read_plan_picks(plan, min_int(stop - first, to->count), error);
    if (!translated) return false;
    int count = 0;
    for (int i = first; i < stop; i++) {
        const int position = span_position(to, picks->picks[i].index);
        if (position >= 0) translated[count++] = (Pick){span_at(from, position), picks->picks[i].slot};
    }
    *picks = (Picks){translated, count, picks->stride};
    return true;
}

static bool add_piece_to_plan(const Piece *piece, const Selection *selection, ReadPlan *plan, Error *error) {
    const Span *columns = &piece->to[AXIS_COLUMNS];
    const int first = max_int(columns->first, selection->first_column);
    Selection part = *selection;
    part.columns = min_int(columns->first + columns->count, selection->first_column + selection->columns) - first;
    if (part.columns <= 0) return true;
    part.first_column = piece->from[AXIS_COLUMNS].first + first - columns->first;
    part.pixels += (int64_t)(first - selection->first_column) * pixel_bytes(selection->type);
    if (!translate(piece, AXIS_PLANES, &part.planes, plan, error)) return false;
    return part.planes.count == 0 ||
           (translate(piece, AXIS_LINES, &part.lines, plan, error) && read_plan_add(plan, piece->source, &part, error));
}

static bool check_plane(const Stack *stack, int plane, Error *error) {
    const Mosaic *mosaic = (const Mosaic *)stack;
    const PlaneState *state = &mosaic->states[plane];
    if (state->missing.stack) return stack_check_plane(state->missing.stack, state->missing.plane, error);
    const double share = (double)state->covered / ((double)stack->lines * stack->columns);
    if (state->covered == mosaic->most_covered && share >= LEAST_COVERAGE) return true;
    return FAIL(error, STATUS_INPUT,
                "%s: frame %d has no source for %.3g%% of its pixels; the scan is incomplete: repair it, or leave the "
                "frame out with input.views or input.exclude",
                stack->name, plane, 100 * (1 - share));
}

static void fill_with_nan(const Selection *selection) {
    for (int p = 0; p < selection->planes.count; p++)
        for (int l = 0; l < selection->lines.count; l++) {
            float *line = (float *)selection_line(selection, selection->planes.picks[p], selection->lines.picks[l]);
            for (int column = 0; column < selection->columns; column++) line[column] = NAN;
        }
}

static bool delegate(const Stack *stack, const Selection *selection, ReadPlan *plan, Error *error) {
    const Mosaic *mosaic = (const Mosaic *)stack;
    for (int p = 0; p < selection->planes.count; p++)
        if (!check_plane(stack, selection->planes.picks[p].index, error)) return false;
    if (mosaic->tiled) fill_with_nan(selection);
    for (int i = 0; i < mosaic->piece_count; i++)
        if (!add_piece_to_plan(&mosaic->pieces[i], selection, plan, error)) return false;
    return true;
}

static void visit_extents(const Stack *stack, ExtentVisitor *visit, void *context) {
    const Mosaic *mosaic = (const Mosaic *)stack;
    for (int i = 0; i < mosaic->source_count; i++) {
        const Stack *source = mosaic->sources[i].stack;
        source->methods->visit_extents(source, visit, context);
    }
}

void piece_release(Piece *piece) {
    for (int axis = 0; axis < STACK_AXES; axis++) {
        free(piece->from[axis].list);
        free(piece->to[axis].list);
    }
    *piece = (Piece){0};
}

static void release(Stack *stack) {
    Mosaic *mosaic = (Mosaic *)stack;
    for (int i = 0; i < mosaic->source_count; i++) stack_destroy(mosaic->sources[i].stack);
    for (int i = 0; i < mosaic->piece_count; i++) piece_release(&mosaic->pieces[i]);
    free(mosaic->sources);
    free(mosaic->pieces);
    free(mosaic->states);
}

Mosaic *mosaic_create(const char *name, const char *kind, const uint64_t shape[3], Error *error) {
    static const StackMethods methods = {
        .delegate = delegate, .check_plane = check_plane, .visit_extents = visit_extents, .release = release};
    Mosaic *mosaic = stack_create(sizeof *mosaic, &methods, name, error);
    if (!mosaic) return NULL;
    stack_describe(&mosaic->stack, "%s", kind);
    if (stack_set_shape(&mosaic->stack, shape[0], shape[1], shape[2], error))
        mosaic->states = allocate(mosaic->stack.planes + 1, sizeof *mosaic->states, error);
    if (mosaic->states) return mosaic;
    stack_destroy(&mosaic->stack);
    return NULL;
}

bool mosaic_add_source(Mosaic *mosaic, Stack *source, Error *error) {
    if (!MAKE_ROOM(mosaic->sources, mosaic->source_count, mosaic->source_capacity, error)) {
        stack_destroy(source);
        return false;
    }
    mosaic->sources[mosaic->source_count++].stack = source;
    Stack *stack = &mosaic->stack;
    if (source->type > stack->type) stack->type = source->type;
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
        if (span_last(&piece->from[axis]) >= source_shape[axis])
            return FAIL(error, STATUS_INPUT,
                        "%s has %d %s, but %s needs %d of it; the scan is incomplete" DAMAGE_REMEDY, source->name,
                        source_shape[axis], names[axis], stack->name, span_last(&piece->from[axis]) + 1);
        if (span_last(&piece->to[axis]) >= shape[axis])
            return FAIL(error, STATUS_INPUT, "%s places %s outside itself" DAMAGE_REMEDY, stack->name, source->name);
    }
    return true;
}

static uint64_t hash_span(const Span *span, uint64_t seed) {
    if (span->list) return XXH3_64bits_withSeed(span->list, (size_t)span->count * sizeof *span->list, seed);
    return XXH3_64bits_withSeed((int[]){span->first, span->count}, 2 * sizeof(int), seed);
}

bool mosaic_add_piece(Mosaic *mosaic, Piece *piece, Error *error) {
    Stack *stack = &mosaic->stack;
    if (!check_piece(stack, piece, error) ||
        !MAKE_ROOM(mosaic->pieces, mosaic->piece_count, mosaic->piece_capacity, error)) {
        piece_release(piece);
        return false;
    }
    mosaic->pieces[mosaic->piece_count++] = *piece;
    const int64_t area = (int64_t)piece->to[AXIS_LINES].count * piece->to[AXIS_COLUMNS].count;
    mosaic->tiled = mosaic->tiled || area < (int64_t)stack->lines * stack->columns;
    for (int i = 0; i < piece->to[AXIS_PLANES].count; i++) {
        PlaneState *state = &mosaic->states[span_at(&piece->to[AXIS_PLANES], i)];
        const SourcePlane plane = {piece->source, span_at(&piece->from[AXIS_PLANES], i)};
        Error unwritten;
        if (!state->missing.stack && !stack_check_plane(plane.stack, plane.plane, &unwritten)) state->missing = plane;
        state->covered += area;
        mosaic->most_covered = max_int64(mosaic->most_covered, state->covered);
    }
    for (int axis = 0; axis < STACK_AXES; axis++)
        stack->arrangement = hash_span(&piece->to[axis], hash_span(&piece->from[axis], stack->arrangement));
    return true;
}

bool mosaic_finish(Mosaic *mosaic, Error *error) {
    Stack *stack = &mosaic->stack;
    if (mosaic->most_covered > (int64_t)stack->lines * stack->columns)
        return FAIL(error, STATUS_INPUT, "%s has two sources for the same pixels; write it again without the overlap",
                    stack->name);
    if (mosaic->tiled) stack->type = PIXEL_FLOAT32;
    if (mosaic->source_count > 0)
        stack_describe(stack, " over %d source%s: %s", mosaic->source_count, mosaic->source_count > 1 ? "s" : "",
                       mosaic->sources[0].stack->storage);
    return true;
}
