#include "pipeline/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"

static bool failed(const Scratch *scratch, Error *error) {
    return FAIL(error, STATUS_FAILED,
                "%s: the scratch file for what does not fit the memory failed: %s; make room there, or give the "
                "run so much memory that it needs none",
                scratch->folder, io_failure());
}

bool scratch_open(Scratch *scratch, const char output_path[MAX_PATH_BYTES], Error *error) {
    char name[MAX_PATH_BYTES];
    path_find_existing(output_path, scratch->folder);
    scratch->file = open(scratch->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (scratch->file >= 0) return true;
    if (!path_format(name, error, "%s/.recon-tiles-XXXXXX", scratch->folder)) return false;
    scratch->file = mkstemp(name);
    return (scratch->file >= 0 && unlink(name) == 0) || failed(scratch, error);
}

void scratch_close(Scratch *scratch) {
    if (scratch->file >= 0) close(scratch->file);
}

bool scratch_write(const Scratch *scratch, const void *voxels, int64_t bytes, int64_t offset, Error *error) {
    return write_at(scratch->file, voxels, bytes, offset) || failed(scratch, error);
}

bool scratch_read(const Scratch *scratch, void *voxels, int64_t bytes, int64_t offset, Error *error) {
    return read_at(scratch->file, voxels, bytes, offset) || failed(scratch, error);
}

/* Where holes cannot be punched, the space comes back when the file is closed. */
void scratch_discard(const Scratch *scratch, int64_t bytes, int64_t offset) {
    fallocate(scratch->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
}
