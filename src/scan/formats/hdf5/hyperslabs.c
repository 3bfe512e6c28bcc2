#include "scan/formats/hdf5/hyperslabs.h"

typedef struct {
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
} Hyperslab;

static bool refuse_selection(Error *error) {
    return FAIL(error, STATUS_INPUT,
                "its selection is not a set of frames, rows and neighbouring columns; copy the frames into an ordinary "
                "data set");
}

static bool read_regular(hid_t space, Hyperslab *hyperslab) {
    return H5Sget_select_type(space) == H5S_SEL_HYPERSLABS && H5Sis_regular_hyperslab(space) > 0 &&
           H5Sget_regular_hyperslab(space, hyperslab->start, hyperslab->stride, hyperslab->count, hyperslab->block) >=
               0;
}

static bool is_unlimited(const Hyperslab *hyperslab, int axis) {
    return hyperslab->count[axis] == H5S_UNLIMITED || hyperslab->block[axis] == H5S_UNLIMITED;
}

bool selection_is_unlimited(hid_t space) {
    Hyperslab hyperslab;
    const int rank = read_regular(space, &hyperslab) ? H5Sget_simple_extent_ndims(space) : 0;
    for (int axis = 0; axis < rank; axis++)
        if (is_unlimited(&hyperslab, axis)) return true;
    return false;
}

static bool regular_indices(const Hyperslab *hyperslab, int axis, int size, int only_block, Indices *indices,
                            Heap *heap, Error *error) {
    const bool unlimited = is_unlimited(hyperslab, axis);
    const hsize_t stride = hyperslab->count[axis] == 1 ? 1 : hyperslab->stride[axis];
    const hsize_t block = hyperslab->block[axis] == H5S_UNLIMITED ? MAX_FRAMES : hyperslab->block[axis];
    hsize_t start = hyperslab->start[axis],
            count = hyperslab->count[axis] == H5S_UNLIMITED ? MAX_FRAMES : hyperslab->count[axis];
    if (start > MAX_FRAMES || stride > MAX_FRAMES || block > MAX_FRAMES || count > MAX_FRAMES || count == 0 ||
        (count > 1 && stride < block))
        return refuse_selection(error);
    if (unlimited && only_block >= 0) {
        start += (hsize_t)only_block * stride;
        count = 1;
    }
    hsize_t stop = start + (count - 1) * stride + block;
    if (unlimited && stop > (hsize_t)size) stop = (hsize_t)size;
    if (stop > MAX_FRAMES) return refuse_selection(error);
    if (stop <= start) return true;
    *indices = (Indices){.first = (int)start, .count = (int)(stop - start)};
    if (count == 1 || stride == block) return true;
    indices->list = heap_allocate(heap, (int64_t)(((stop - start) / stride + 1) * block), sizeof *indices->list, error);
    if (!indices->list) return false;
    indices->count = 0;
    for (hsize_t first = start; first < stop; first += stride)
        for (hsize_t index = first; index < first + block && index < stop; index++)
            indices->list[indices->count++] = (int)index;
    return true;
}

/* The indices that any block has along `axis`. A block is its first corner, then its last. */
static bool union_indices(const hsize_t *blocks, int64_t block_count, int rank, int axis, Indices *indices, Heap *heap,
                          Error *error) {
    hsize_t stop = 0;
    for (int64_t i = 0; i < block_count; i++) {
        const hsize_t last = blocks[(2 * i + 1) * rank + axis];
        if (last >= MAX_FRAMES) return refuse_selection(error);
        if (last >= stop) stop = last + 1;
    }
    int *list = heap_allocate(heap, (int64_t)stop + 1, sizeof *list, error);
    if (!list) return false;
    for (int64_t i = 0; i < block_count; i++)
        for (hsize_t index = blocks[2 * i * rank + axis]; index <= blocks[(2 * i + 1) * rank + axis]; index++)
            list[index] = 1;
    int count = 0;
    for (int index = 0; index < (int)stop; index++)
        if (list[index]) list[count++] = index;
    *indices = (Indices){.first = list[0], .count = count, .list = (int)stop - list[0] == count ? NULL : list};
    return true;
}

static bool irregular_indices(hid_t space, int rank, Indices *axes, Heap *heap, Error *error) {
    const hssize_t block_count = H5Sget_select_hyper_nblocks(space);
    if (block_count <= 0 || block_count > MAX_FRAMES) return refuse_selection(error);
    hsize_t *blocks = allocate(2 * block_count * rank, sizeof *blocks, error);
    bool ok = blocks &&
              (H5Sget_select_hyper_blocklist(space, 0, (hsize_t)block_count, blocks) >= 0 || refuse_selection(error));
    int64_t product = 1;
    for (int axis = 0; ok && axis < rank; axis++) {
        ok = union_indices(blocks, block_count, rank, axis, &axes[axis], heap, error);
        product *= axes[axis].count;
    }
    free(blocks);
    return ok && (product == H5Sget_select_npoints(space) || refuse_selection(error));
}

bool indices_of_selection(hid_t space, const int shape[STACK_AXES], int only_block, Indices axes[STACK_AXES],
                          Heap *heap, Error *error) {
    const H5S_sel_type type = H5Sget_select_type(space);
    for (int axis = 0; axis < STACK_AXES; axis++)
        axes[axis] = (Indices){.count = type == H5S_SEL_ALL ? shape[axis] : 0};
    if (type == H5S_SEL_ALL || type == H5S_SEL_NONE) return true;
    const int rank = H5Sget_simple_extent_ndims(space), skipped = STACK_AXES - rank;
    if (type != H5S_SEL_HYPERSLABS || rank < 2 || rank > STACK_AXES) return refuse_selection(error);
    if (skipped) axes[STACK_PLANES].count = 1;
    Hyperslab hyperslab;
    if (read_regular(space, &hyperslab)) {
        for (int axis = 0; axis < rank; axis++)
            if (!regular_indices(&hyperslab, axis, shape[skipped + axis], only_block, &axes[skipped + axis], heap,
                                 error))
                return false;
    } else if (!irregular_indices(space, rank, axes + skipped, heap, error)) {
        return false;
    }
    return !axes[STACK_COLUMNS].list || refuse_selection(error);
}
