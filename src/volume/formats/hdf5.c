/* The hdf5 and hdf5-parts formats. Their NeXus headers are built in memory: HDF5 never sees the output folder, so it
 * adds no locks and no failures of its own. */
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>

#include "scan/formats/hdf5/objects.h"
#include "volume/formats/containers.h"

#define DATA_PATH "/entry/data/data"

enum { PAGE_BYTES = 4096, MAX_IMAGE_BYTES = 64 << 20, MAX_HANDLES = 128 };

extern const VolumeFormat HDF5_PARTS_FORMAT;

/* HDF5 calls with an invalid handle fail harmlessly, so a builder notes failures and looks at them once, at the end. */
typedef struct {
    const Volume *volume;
    HeaderEncoding encoding;
    hsize_t dimensions[3];
    Bytes image;
    hid_t handles[MAX_HANDLES];
    int handle_count;
    bool failed;
} Builder;

static void check(Builder *builder, herr_t result) {
    builder->failed |= result < 0;
}

static hid_t keep(Builder *builder, hid_t handle) {
    if (handle >= 0 && builder->handle_count < MAX_HANDLES)
        builder->handles[builder->handle_count++] = handle;
    else
        builder->failed = true;
    return handle;
}

/* The core driver's memory, which holds only what was written. Unlike H5Fget_file_image(), it lacks the voxels. */
static void *resize_image(void *data, size_t size, H5FD_file_image_op_t operation, void *context) {
    (void)operation;
    void *resized = size > MAX_IMAGE_BYTES ? NULL : realloc(data, size);
    if (resized) *(Bytes *)context = (Bytes){resized, (int64_t)size};
    return resized;
}

static herr_t retain_image(void *data, H5FD_file_image_op_t operation, void *context) {
    (void)data, (void)operation, (void)context;
    return 0;
}

static void *share_context(void *context) {
    return context;
}

static herr_t retain_context(void *context) {
    (void)context;
    return 0;
}

/* A property list without time stamps, so that equal volumes give equal files. */
static hid_t creation_list(Builder *builder, hid_t list_class) {
    const hid_t list = keep(builder, H5Pcreate(list_class));
    check(builder, H5Pset_obj_track_times(list, false));
    return list;
}

static hid_t create_file(Builder *builder) {
    H5FD_file_image_callbacks_t callbacks = {.image_realloc = resize_image,
                                             .image_free = retain_image,
                                             .udata_copy = share_context,
                                             .udata_free = retain_context,
                                             .udata = &builder->image};
    const hid_t access = keep(builder, H5Pcreate(H5P_FILE_ACCESS));
    check(builder, H5Pset_fapl_core(access, 1, false));
    check(builder, H5Pset_file_image_callbacks(access, &callbacks));
    /* Headers are compared byte for byte, and the default bounds change with the library's version. */
    const H5F_libver_t oldest = builder->encoding == ENCODING_HDF5_2 ? H5F_LIBVER_V18 : H5F_LIBVER_EARLIEST;
    check(builder, H5Pset_libver_bounds(access, oldest, H5F_LIBVER_V110));
    check(builder, H5Pset_sieve_buf_size(access, 0));
    check(builder, H5Pset_small_data_block_size(access, 0));
    /* Alignment leaves gaps, and voxels that fit into one would not come last. */
    if (volume_slice_bytes(builder->volume) >= PAGE_BYTES)
        check(builder, H5Pset_alignment(access, PAGE_BYTES, PAGE_BYTES));
    /* The driver would first load an existing file of this name; none can exist. */
    return keep(builder, H5Fcreate("/dev/null/volume", H5F_ACC_TRUNC, creation_list(builder, H5P_FILE_CREATE), access));
}

/* A count of 0 makes a scalar. */
static void set_attribute(Builder *builder, hid_t object, const char *name, hid_t type, hsize_t count,
                          const void *values) {
    const hid_t space = keep(builder, count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR));
    check(builder,
          H5Awrite(keep(builder, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type, values));
}

static hid_t text_type(Builder *builder) {
    const hid_t type = keep(builder, H5Tcopy(H5T_C_S1));
    check(builder, H5Tset_size(type, H5T_VARIABLE));
    check(builder, H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

static void set_texts(Builder *builder, hid_t object, const char *name, hsize_t count, const char *const *texts) {
    set_attribute(builder, object, name, text_type(builder), count, (const void *)texts);
}

static void set_text(Builder *builder, hid_t object, const char *name, const char *text) {
    set_texts(builder, object, name, 0, &text);
}

static hid_t add_group(Builder *builder, hid_t parent, const char *name, const char *nexus_class) {
    const hid_t group =
        keep(builder, H5Gcreate2(parent, name, H5P_DEFAULT, creation_list(builder, H5P_GROUP_CREATE), H5P_DEFAULT));
    set_text(builder, group, "NX_class", nexus_class);
    return group;
}

/* The group that a viewer opens first. */
static hid_t add_default_group(Builder *builder, hid_t parent, const char *name, const char *nexus_class) {
    const hid_t group = add_group(builder, parent, name, nexus_class);
    set_text(builder, parent, "default", name);
    return group;
}

/* A data set for each string of the object that is not empty. */
static void add_fields(Builder *builder, hid_t group, json_t *fields) {
    const hid_t space = keep(builder, H5Screate(H5S_SCALAR)), type = text_type(builder);
    const hid_t creation = creation_list(builder, H5P_DATASET_CREATE);
    check(builder, H5Pset_layout(creation, H5D_COMPACT));
    /* By default, the library clears two buffers of 1 MiB to convert each string. */
    const hid_t transfer = keep(builder, H5Pcreate(H5P_DATASET_XFER));
    check(builder, H5Pset_buffer(transfer, PAGE_BYTES, NULL, NULL));
    const char *name;
    json_t *value;
    json_object_foreach(fields, name, value) {
        if (json_string_length(value) == 0) continue;
        const char *text = json_string_value(value);
        const hid_t field = H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
        check(builder, H5Dwrite(field, type, H5S_ALL, H5S_ALL, transfer, (const void *)&text));
        check(builder, H5Dclose(field));
    }
}

/* Laid out as in NXtomoproc. */
static void add_provenance(Builder *builder, hid_t entry, json_t *provenance) {
    const hid_t process = add_group(builder, entry, "reconstruction", "NXprocess");
    add_fields(builder, process, provenance);
    add_fields(builder, add_group(builder, process, "parameters", "NXparameters"),
               json_object_get(provenance, "parameters"));
}

/* Coordinates first, first + step, ... in output pixels, stored in micrometres where the voxel size is known. */
static void add_axis(Builder *builder, hid_t group, const char *name, int count, int first, int step) {
    const double size = builder->volume->shape.voxel_size_um;
    double *values = calloc((size_t)count, sizeof *values);
    if (!values) {
        builder->failed = true;
        return;
    }
    for (int i = 0; i < count; i++) values[i] = (first + i * step) * (size > 0 ? size : 1);
    const hid_t space = keep(builder, H5Screate_simple(1, &(hsize_t){(hsize_t)count}, NULL));
    const hid_t axis = keep(builder, H5Dcreate2(group, name, H5T_IEEE_F64LE, space, H5P_DEFAULT,
                                                creation_list(builder, H5P_DATASET_CREATE), H5P_DEFAULT));
    check(builder, H5Dwrite(axis, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    set_text(builder, axis, "units", size > 0 ? "um" : "pixel");
    free(values);
}

static void add_axes(Builder *builder, hid_t group) {
    const VolumeShape *shape = &builder->volume->shape;
    set_texts(builder, group, "axes", 3, (const char *const[]){"z", "y", "x"});
    set_attribute(builder, group, "z_indices", H5T_NATIVE_INT, 0, &(int){0});
    set_attribute(builder, group, "y_indices", H5T_NATIVE_INT, 0, &(int){1});
    set_attribute(builder, group, "x_indices", H5T_NATIVE_INT, 0, &(int){2});
    add_axis(builder, group, "z", shape->slices, shape->first_row, shape->row_step);
    add_axis(builder, group, "y", shape->height, 0, 1);
    add_axis(builder, group, "x", shape->width, 0, 1);
}

static hid_t voxel_type(VoxelType type) {
    return type == VOXEL_FLOAT32 ? H5T_IEEE_F32LE : type == VOXEL_UINT16 ? H5T_STD_U16LE : H5T_STD_U8LE;
}

static hid_t volume_space(Builder *builder) {
    return keep(builder, H5Screate_simple(3, builder->dimensions, NULL));
}

/* The NXentry, the NXdata group and its signal. A part's slices are no neighbours, so it gets only those. */
static hid_t add_data(Builder *builder, hid_t creation, bool is_part) {
    const Volume *volume = builder->volume;
    const hid_t file = create_file(builder);
    set_text(builder, file, "creator", "recon");
    const hid_t entry = add_default_group(builder, file, "entry", "NXentry");
    if (!is_part && volume->provenance) add_provenance(builder, entry, volume->provenance);
    const hid_t group = add_default_group(builder, entry, "data", "NXdata");
    set_text(builder, group, "signal", "data");
    if (!is_part) add_axes(builder, group);
    const hid_t data = keep(builder, H5Dcreate2(group, "data", voxel_type(volume->type), volume_space(builder),
                                                H5P_DEFAULT, creation, H5P_DEFAULT));
    set_text(builder, data, "long_name", volume_quantity(volume));
    set_text(builder, data, "units", volume_units_name(volume->units));
    if (!isnan(volume->range[0])) set_attribute(builder, data, "range", H5T_NATIVE_DOUBLE, 2, volume->range);
    const double size = volume->shape.voxel_size_um;
    if (!is_part && size > 0)
        set_attribute(builder, data, "element_size_um", H5T_NATIVE_DOUBLE, 3,
                      (double[]){size * volume->shape.row_step, size, size});
    return data;
}

/* The library is this thread's until close_handles(). */
static Builder start(const Volume *volume, HeaderEncoding encoding, int slices) {
    h5_lock();
    return (Builder){.volume = volume,
                     .encoding = encoding,
                     .dimensions = {(hsize_t)slices, (hsize_t)volume->shape.height, (hsize_t)volume->shape.width}};
}

static void close_handles(Builder *builder) {
    while (builder->handle_count > 0) check(builder, H5Idec_ref(builder->handles[--builder->handle_count]));
    h5_unlock();
}

static bool take_image(Builder *builder, Bytes *result, Error *error) {
    if (!builder->failed) {
        *result = builder->image;
        return true;
    }
    free(builder->image.data);
    return FAIL(error, STATUS_FAILED,
                "the HDF5 library (%s) could not lay out volume.h5; free some memory, or use another output.format",
                H5_VERSION);
}

/* The header is all that comes before the voxels. */
static bool lay_out(const Volume *volume, HeaderEncoding encoding, int slices, bool is_part, ContainerLayout *layout,
                    Error *error) {
    Builder builder = start(volume, encoding, slices);
    const hid_t creation = creation_list(&builder, H5P_DATASET_CREATE);
    check(&builder, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    const hid_t data = add_data(&builder, creation, is_part);

    /* Writing the first voxel allocates them all, behind everything else. */
    const hsize_t origin[3] = {0};
    const hid_t first = volume_space(&builder), one = keep(&builder, H5Screate(H5S_SCALAR));
    check(&builder, H5Sselect_elements(first, H5S_SELECT_SET, 1, origin));
    check(&builder, H5Dwrite(data, voxel_type(volume->type), one, first, H5P_DEFAULT, origin));
    const haddr_t offset = H5Dget_offset(data);
    close_handles(&builder);
    builder.image.size -= voxel_bytes(volume->type);
    builder.failed |= offset != (haddr_t)builder.image.size;
    layout->file_bytes = builder.image.size + slices * volume_slice_bytes(volume);
    return take_image(&builder, &layout->header, error);
}

static bool lay_out_whole(const Volume *volume, HeaderEncoding encoding, int slices, ContainerLayout *layout,
                          Error *error) {
    return lay_out(volume, encoding, slices, false, layout, error);
}

static bool lay_out_part(const Volume *volume, HeaderEncoding encoding, int slices, ContainerLayout *layout,
                         Error *error) {
    return lay_out(volume, encoding, slices, true, layout, error);
}

static void map_part(Builder *builder, hid_t creation, hid_t whole, int part, int parts) {
    const hsize_t slices = (hsize_t)divide_up(builder->volume->shape.slices - part, parts);
    const hsize_t height = builder->dimensions[1], width = builder->dimensions[2];
    const hid_t source = H5Screate_simple(3, (hsize_t[]){slices, height, width}, NULL);
    check(builder, H5Sselect_hyperslab(whole, H5S_SELECT_SET, (hsize_t[]){(hsize_t)part, 0, 0},
                                       (hsize_t[]){(hsize_t)parts, 1, 1}, (hsize_t[]){slices, 1, 1},
                                       (hsize_t[]){1, height, width}));
    const FileName name =
        content_name(builder->volume->content, numbered_name(&HDF5_PARTS_FORMAT.voxel_files, part).text);
    check(builder, H5Pset_virtual(creation, whole, name.text, DATA_PATH, source));
    check(builder, H5Sclose(source));
}

/* A virtual data set, whose slice i lies in part i % parts. */
static bool make_master(const Volume *volume, HeaderEncoding encoding, int parts, Bytes *master, Error *error) {
    Builder builder = start(volume, encoding, volume->shape.slices);
    const hid_t creation = creation_list(&builder, H5P_DATASET_CREATE), whole = volume_space(&builder);
    /* The slices of a lost part then read as NaN, not as air. */
    if (volume->type == VOXEL_FLOAT32) check(&builder, H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &(float){NAN}));
    for (int part = 0; part < parts; part++) map_part(&builder, creation, whole, part, parts);
    add_data(&builder, creation, false);
    close_handles(&builder);
    return take_image(&builder, master, error);
}

static const ContainerFormat WHOLE = {.most_files = 1, .lay_out = lay_out_whole};
static const ContainerFormat PARTS = {
    .most_files = MAX_CONTAINERS, .lay_out = lay_out_part, .companion = "volume.h5", .make_companion = make_master};

const VolumeFormat HDF5_FORMAT = {.name = "hdf5",
                                  .depth = 1,
                                  .voxel_files = {"volume", 0, ".h5"},
                                  .methods = &CONTAINER_METHODS,
                                  .container = &WHOLE};

const VolumeFormat HDF5_PARTS_FORMAT = {.name = "hdf5-parts",
                                        .depth = 1,
                                        .takes_shards = true,
                                        .voxel_files = {"volume_part_", 2, ".h5"},
                                        .methods = &CONTAINER_METHODS,
                                        .container = &PARTS};
