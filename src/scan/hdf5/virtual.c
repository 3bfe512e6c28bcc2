/* Virtual data sets. The library reads zeros, with success, where a source is missing, truncated or locked. So each
 * source is opened here as a stack of its own, which also puts it on the parallel path. */
#include <search.h>
#include <string.h>

#include "base/io.h"
#include "base/stop.h"
#include "scan/hdf5/dataset.h"
#include "scan/hdf5/spans.h"

enum { MAX_HELD_SOURCES = 8 };

typedef struct {
    char file[MAX_PATH_BYTES], path[MAX_PATH_BYTES];
    bool numbered; /* the names have a %b: there is one source for each block of an unlimited selection */
} SourceName;

typedef struct {
    const Stack *stack;
    char key[]; /* file and path */
} KnownSource;

typedef struct {
    const Dataset *dataset;
    Mosaic *mosaic;
    void *known_sources; /* a tsearch() tree: many mappings may share a source */
    int files_to_hold;
} Builder;

static void expand(const char *pattern, int block, char name[MAX_PATH_BYTES], bool *numbered) {
    int length = 0;
    for (; *pattern && length < MAX_PATH_BYTES - 16; pattern++) {
        const bool number = pattern[0] == '%' && pattern[1] == 'b';
        if (number || (pattern[0] == '%' && pattern[1] == '%')) pattern++;
        if (number)
            length += snprintf(name + length, 16, "%d", block);
        else
            name[length++] = *pattern;
        *numbered = *numbered || number;
    }
    name[length] = '\0';
}

static bool refuse_mappings(const Dataset *dataset, Error *error) {
    return FAIL(error, STATUS_INPUT, "%s has a damaged list of sources" DAMAGE_REMEDY, dataset->name.text);
}

static bool read_source_name(const Dataset *dataset, size_t mapping, int block, SourceName *name, Error *error) {
    char file[MAX_PATH_BYTES], path[MAX_PATH_BYTES];
    if (H5Pget_virtual_filename(dataset->creation, mapping, file, sizeof file) <= 0 ||
        H5Pget_virtual_dsetname(dataset->creation, mapping, path, sizeof path) <= 0)
        return refuse_mappings(dataset, error);
    file[sizeof file - 1] = path[sizeof path - 1] = '\0';
    name->numbered = false;
    expand(file, block, name->file, &name->numbered);
    expand(path, block, name->path, &name->numbered);
    return true;
}

/* On success, dataset_close() follows. */
static bool open_source(const Dataset *dataset, const SourceName *name, Dataset *source, Error *error) {
    const hid_t root = h5_open_linked_root(dataset->id, name->file, error);
    const bool ok = root >= 0 && dataset_open(root, name->path, dataset->nesting + 1, source, error);
    if (root >= 0 && !ok) dataset_close(source);
    h5_close(root);
    if (!ok) error_prefix(error, "a source of %s", dataset->name.text);
    return ok;
}

static int compare_sources(const void *a, const void *b) {
    return strcmp(((const KnownSource *)a)->key, ((const KnownSource *)b)->key);
}

static const Stack *open_source_stack(Builder *builder, const SourceName *name, Error *error) {
    Dataset source;
    if (!open_source(builder->dataset, name, &source, error)) return NULL;
    Stack *stack = dataset_stack(&source, builder->files_to_hold-- > 0, error);
    dataset_close(&source);
    return stack && mosaic_add_source(builder->mosaic, stack, error) ? stack : NULL;
}

static const Stack *find_source_stack(Builder *builder, const SourceName *name, Error *error) {
    const size_t key_bytes = strlen(name->file) + strlen(name->path) + 2;
    KnownSource *wanted = allocate(1, sizeof *wanted + key_bytes, error);
    if (!wanted) return NULL;
    snprintf(wanted->key, key_bytes, "%s\n%s", name->file, name->path);
    KnownSource *const *node = tsearch(wanted, &builder->known_sources, compare_sources);
    if (node && *node == wanted) return wanted->stack = open_source_stack(builder, name, error);
    free(wanted);
    if (!node) error_set(error, STATUS_FAILED, "not enough memory for the sources of %s", builder->dataset->name.text);
    return node ? (*node)->stack : NULL;
}

/* An unlimited mapping ends where either side does. */
static bool match_sides(const Stack *stack, Piece *piece, bool unlimited, Error *error) {
    for (int axis = 0; axis < STACK_AXES; axis++) {
        Span *from = &piece->from[axis], *to = &piece->to[axis];
        if (unlimited) from->count = to->count = min_int(from->count, to->count);
        if (from->count != to->count)
            return FAIL(error, STATUS_INPUT,
                        "%s needs %d x %d x %d pixels of %s, which offers %d x %d x %d; the source is incomplete, or "
                        "not the one meant",
                        stack->name, piece->to[0].count, piece->to[1].count, piece->to[2].count, piece->source->name,
                        piece->from[0].count, piece->from[1].count, piece->from[2].count);
    }
    return true;
}

static bool read_side(const Builder *builder, hid_t space, const Stack *stack, int only_block, Span *spans,
                      Error *error) {
    if (spans_of_selection(space, (int[]){stack->planes, stack->lines, stack->columns}, only_block, spans, error))
        return true;
    error_prefix(error, "a source of %s", builder->dataset->name.text);
    return false;
}

static bool is_empty(const Span *spans) {
    return spans[0].count == 0 || spans[1].count == 0 || spans[2].count == 0;
}

/* `more` tells whether the mapping may have another block. */
static bool add_block(Builder *builder, size_t mapping, int block, hid_t to, hid_t from, bool *more, Error *error) {
    const Stack *stack = (const Stack *)builder->mosaic;
    SourceName name;
    Piece piece = {0};
    bool ok = read_source_name(builder->dataset, mapping, block, &name, error) &&
              read_side(builder, to, stack, name.numbered ? block : -1, piece.to, error);
    const bool unlimited = selection_is_unlimited(to);
    *more = ok && name.numbered && unlimited && !is_empty(piece.to);
    /* An unlimited mapping may reach no pixel just because its source is missing. */
    if (ok && (!is_empty(piece.to) || (unlimited && block == 0))) {
        piece.source = find_source_stack(builder, &name, error);
        ok = piece.source && read_side(builder, from, piece.source, -1, piece.from, error) &&
             match_sides(stack, &piece, unlimited, error);
    }
    if (ok && !is_empty(piece.to)) return mosaic_add_piece(builder->mosaic, &piece, error);
    piece_release(&piece);
    return ok;
}

static bool add_mapping(Builder *builder, size_t mapping, Error *error) {
    const hid_t to = H5Pget_virtual_vspace(builder->dataset->creation, mapping);
    const hid_t from = H5Pget_virtual_srcspace(builder->dataset->creation, mapping);
    bool more = true, ok = (to >= 0 && from >= 0) || refuse_mappings(builder->dataset, error);
    for (int block = 0; ok && more; block++)
        ok = keep_running(error) && add_block(builder, mapping, block, to, from, &more, error);
    h5_close(to);
    h5_close(from);
    return ok;
}

Stack *virtual_stack_open(const Storage *storage, Error *error) {
    const Dataset *dataset = storage->dataset;
    Builder builder = {.dataset = dataset,
                       .mosaic = mosaic_create(dataset->name.text, "virtual", storage->shape, error)};
    if (!builder.mosaic) return NULL;
    size_t count = 0;
    bool ok = H5Pget_virtual_count(dataset->creation, &count) >= 0 || refuse_mappings(dataset, error);
    builder.files_to_hold = storage->hold_files && dataset->nesting == 0 ? MAX_HELD_SOURCES : 0;
    for (size_t mapping = 0; ok && mapping < count; mapping++) ok = add_mapping(&builder, mapping, error);
    tdestroy(builder.known_sources, free);
    if (ok && mosaic_finish(builder.mosaic, error)) return (Stack *)builder.mosaic;
    stack_destroy((Stack *)builder.mosaic);
    return NULL;
}

/* Adds the points that the mapping supplies. */
static bool check_source(const Dataset *dataset, size_t mapping, hssize_t *points, Error *error) {
    SourceName name;
    Dataset source;
    if (!read_source_name(dataset, mapping, 0, &name, error) || !open_source(dataset, &name, &source, error))
        return false;
    const bool ok = dataset_check_written(&source, error) && dataset_check_plugins(&source, error);
    const hid_t to = H5Pget_virtual_vspace(dataset->creation, mapping);
    const hssize_t offered = H5Sget_simple_extent_npoints(source.space);
    *points += selection_is_unlimited(to) ? offered : min_int64(offered, H5Sget_select_npoints(to));
    h5_close(to);
    dataset_close(&source);
    return ok;
}

bool virtual_check_sources(const Dataset *dataset, Error *error) {
    size_t count = 0;
    hssize_t points = 0;
    if (H5Pget_virtual_count(dataset->creation, &count) < 0) return refuse_mappings(dataset, error);
    for (size_t mapping = 0; mapping < count; mapping++)
        if (!check_source(dataset, mapping, &points, error)) return false;
    return points >= H5Sget_simple_extent_npoints(dataset->space) ||
           FAIL(error, STATUS_INPUT, "%s has no source for some of its numbers; the scan is incomplete",
                dataset->name.text);
}
