#include "scan/formats/hdf5/driver.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

typedef struct {
    H5FD_t library_part;
    int descriptor;
    struct stat status;
    haddr_t end_of_addresses;
} DriverFile;

/* H5Dget_chunk_info_by_coord() walks the whole index for each chunk, and versions disagree on whether its address
 * counts the user block. H5Dread_chunk() searches the index, then hands the caller's buffer to the driver. So a read
 * into this one object is not carried out but recorded in it. */
static ChunkPlace located;

static const char *path_asked_for = "";

/* A relative name that recon did not ask for is the library looking for a virtual source in the working directory,
 * where another scan's file may lie. Only a relative HDF5_VDS_PREFIX is a reason to look there. */
static bool may_open(const char *path, unsigned flags) {
    const char *prefix = getenv("HDF5_VDS_PREFIX");
    return !(flags & H5F_ACC_RDWR) &&
           (path[0] == '/' || strcmp(path, path_asked_for) == 0 || (prefix && strchr(path, '/')));
}

static H5FD_t *open_file(const char *path, unsigned flags, hid_t access, haddr_t most) {
    (void)access, (void)most;
    DriverFile *file = may_open(path, flags) ? calloc(1, sizeof *file) : NULL;
    if (!file) return NULL;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor >= 0 && fstat(file->descriptor, &file->status) == 0) return &file->library_part;
    if (file->descriptor >= 0) close(file->descriptor);
    free(file);
    return NULL;
}

static herr_t close_file(H5FD_t *file) {
    close(((DriverFile *)file)->descriptor);
    free(file);
    return 0;
}

static int compare_files(const H5FD_t *first, const H5FD_t *second) {
    const struct stat *a = &((const DriverFile *)first)->status, *b = &((const DriverFile *)second)->status;
    if (a->st_dev != b->st_dev) return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

static herr_t query_features(const H5FD_t *file, unsigned long *features) {
    (void)file;
    *features = H5FD_FEAT_POSIX_COMPAT_HANDLE; /* the library then resolves a symbolic link to find a file's sources */
    return 0;
}

static herr_t get_descriptor(H5FD_t *file, hid_t access, void **descriptor) {
    (void)access;
    *descriptor = &((DriverFile *)file)->descriptor;
    return 0;
}

/* The library reads nothing beyond this. A writer that died after flushing its frames (SWMR) has left an earlier end in
 * the file's header, so the true end counts if it is later. */
static haddr_t get_end_of_addresses(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    const DriverFile *own = (const DriverFile *)file;
    const haddr_t size = (haddr_t)own->status.st_size;
    return own->end_of_addresses > size ? own->end_of_addresses : size;
}

static herr_t set_end_of_addresses(H5FD_t *file, H5FD_mem_t type, haddr_t address) {
    (void)type;
    ((DriverFile *)file)->end_of_addresses = address;
    return 0;
}

static haddr_t get_end_of_file(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return (haddr_t)((const DriverFile *)file)->status.st_size;
}

static herr_t read_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t bytes, void *buffer) {
    (void)type, (void)transfer;
    if (address > INT64_MAX / 2) return -1;
    if (buffer != &located)
        return read_at(((DriverFile *)file)->descriptor, buffer, (int64_t)bytes, (int64_t)address) ? 0 : -1;
    located = (ChunkPlace){.offset = (int64_t)address, .bytes = (uint32_t)bytes};
    return bytes <= UINT32_MAX ? 0 : -1;
}

static herr_t refuse_write(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t bytes,
                           const void *buffer) {
    (void)file, (void)type, (void)transfer, (void)address, (void)bytes, (void)buffer;
    return -1;
}

hid_t h5_driver_open(const char *path) {
    static const H5FD_class_t driver_class = {
#ifdef H5FD_CLASS_VERSION
        .version = H5FD_CLASS_VERSION,
        .value = 400, /* 256 to 511 need no registration */
#endif
        .name = "recon_input",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_WEAK,
        .open = open_file,
        .close = close_file,
        .cmp = compare_files,
        .query = query_features,
        .get_eoa = get_end_of_addresses,
        .set_eoa = set_end_of_addresses,
        .get_eof = get_end_of_file,
        .get_handle = get_descriptor,
        .read = read_bytes,
        .write = refuse_write,
        .fl_map = H5FD_FLMAP_DICHOTOMY,
    };
    static hid_t access = H5I_INVALID_HID;
    if (access < 0) {
        access = H5Pcreate(H5P_FILE_ACCESS);
        H5Pset_driver(access, H5FDregister(&driver_class), NULL);
    }
    path_asked_for = path;
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    path_asked_for = "";
    return file;
}

ChunkPlace h5_driver_locate_chunk(hid_t dataset, const hsize_t *corner) {
    uint32_t skipped = 0;
    located = (ChunkPlace){0};
#if H5_VERSION_GE(2, 0, 0)
    const herr_t result = H5Dread_chunk2(dataset, H5P_DEFAULT, corner, &skipped, &located, &(size_t){UINT32_MAX});
#else
    const herr_t result = H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped, &located);
#endif
    located.skipped_codecs = skipped;
    return result < 0 ? (ChunkPlace){0} : located;
}
