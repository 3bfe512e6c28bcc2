/* Virtual data sets. The library reads zeros, with success, where a source is missing, truncated or locked. So each
 * source is opened here as a stack of its own, which also puts it on the parallel path. */
#include <search.h>
#include <string.h>

#include "base/stop.h"
#include "scan/formats/hdf5/hyperslabs.h"
#include "scan/formats/hdf5/mappings.h"
#include "scan/formats/hdf5/storage.h"
#include "scan/trial.h"

enum { MAX_HELD_SOURCES = 8 };

typedef struct {
    const Stack *stack;
    char key[]; /* file and path */
} KnownSource;

typedef struct {
    const Dataset *dataset;
    Composite *composite;
    void *known_sources; /* a tsearch() tree: many mappings may share a source */
    int files_to_hold;
} VirtualSet;

static int compare_sources(const void *a, const void *b) {
    return strcmp(((const KnownSource *)a)->key, ((const KnownSource *)b)->key);
}

static const Stack *open_source_stack(VirtualSet *set, const SourceName *name, Error *error) {
    Dataset source;
    if (!mapping_open_source(set->dataset, name, &source, error)) return NULL;
    Stack *stack = dataset_stack(&source, set->files_to_hold-- > 0, error);
    dataset_close(&source);
    return stack && composite_add_source(set->composite, stack, error) ? stack : NULL;
}

static const Stack *find_source_stack(VirtualSet *set, const SourceName *name, Error *error) {
    const size_t key_bytes = strlen(name->file) + strlen(name->path) + 2;
    KnownSource *wanted = allocate(1, sizeof *wanted + key_bytes, error);
    if (!wanted) return NULL;
    snprintf(wanted->key, key_bytes, "%s\n%s", name->file, name->path);
    KnownSource *const *node = tsearch(wanted, &set->known_sources, compare_sources);
    if (node && *node == wanted) return wanted->stack = open_source_stack(set, name, error);
    free(wanted);
    if (!node) error_set(error, STATUS_FAILED, "not enough memory for the sources of %s", set->dataset->name.text);
    return node ? (*node)->stack : NULL;
}

/* An unlimited mapping ends where either side does. */
static bool match_sides(const Stack *stack, Piece *piece, bool unlimited, Error *error) {
    for (int axis = 0; axis < STACK_AXES; axis++) {
        Indices *from = &piece->from[axis], *to = &piece->to[axis];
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

static bool read_side(const VirtualSet *set, hid_t space, const Stack *stack, int only_block, Indices *axes,
                      Error *error) {
    const int shape[] = {stack->planes, stack->lines, stack->columns};
    if (indices_of_selection(space, shape, only_block, axes, &((Stack *)set->composite)->heap, error)) return true;
    error_prefix(error, "a source of %s", set->dataset->name.text);
    return false;
}

static bool is_empty(const Indices *axes) {
    return axes[0].count == 0 || axes[1].count == 0 || axes[2].count == 0;
}

/* `more` tells whether the mapping may have another block. */
static bool add_block(VirtualSet *set, size_t mapping, int block, hid_t to, hid_t from, bool *more, Error *error) {
    const Stack *stack = (const Stack *)set->composite;
    SourceName name;
    Piece piece = {0};
    bool ok = mapping_source_name(set->dataset, mapping, block, &name, error) &&
              read_side(set, to, stack, name.numbered ? block : -1, piece.to, error);
    const bool unlimited = selection_is_unlimited(to);
    *more = ok && name.numbered && unlimited && !is_empty(piece.to);
    /* An unlimited mapping may reach no pixel just because its source is missing. */
    if (ok && (!is_empty(piece.to) || (unlimited && block == 0))) {
        piece.source = find_source_stack(set, &name, error);
        ok = piece.source && read_side(set, from, piece.source, -1, piece.from, error) &&
             match_sides(stack, &piece, unlimited, error);
    }
    return ok && (is_empty(piece.to) || composite_add_piece(set->composite, &piece, error));
}

static bool add_mapping(VirtualSet *set, size_t mapping, Error *error) {
    trial_step(h5_file_name(set->dataset->id).text);
    const hid_t to = H5Pget_virtual_vspace(set->dataset->creation, mapping);
    const hid_t from = H5Pget_virtual_srcspace(set->dataset->creation, mapping);
    bool more = true, ok = (to >= 0 && from >= 0) || mapping_refuse(set->dataset, error);
    for (int block = 0; ok && more; block++)
        ok = keep_running(error) && add_block(set, mapping, block, to, from, &more, error);
    h5_close(to);
    h5_close(from);
    return ok;
}

Stack *virtual_stack_open(const Storage *storage, Error *error) {
    const Dataset *dataset = storage->dataset;
    VirtualSet set = {.dataset = dataset,
                      .composite = composite_create(dataset->name.text, "virtual", storage->shape, error)};
    if (!set.composite) return NULL;
    size_t count = 0;
    bool ok = H5Pget_virtual_count(dataset->creation, &count) >= 0 || mapping_refuse(dataset, error);
    set.files_to_hold = storage->hold_files && dataset->nesting == 0 ? MAX_HELD_SOURCES : 0;
    for (size_t mapping = 0; ok && mapping < count; mapping++) ok = add_mapping(&set, mapping, error);
    tdestroy(set.known_sources, free);
    if (ok && composite_finish(set.composite, error)) return (Stack *)set.composite;
    stack_destroy((Stack *)set.composite);
    return NULL;
}
