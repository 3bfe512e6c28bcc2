#include "scan/formats/tiff/handle.h"

#include <pthread.h>
#include <string.h>

#include "base/io.h"

static tmsize_t read_bytes(thandle_t client, void *buffer, tmsize_t bytes) {
    TiffHandle *handle = client;
    const bool inside = handle->position <= (uint64_t)handle->file->size;
    if (inside && read_at(handle->descriptor, buffer, bytes, (int64_t)handle->position)) {
        handle->position += (uint64_t)bytes;
        return bytes;
    }
    handle->read_failed = true;
    snprintf(handle->fault, sizeof handle->fault, "%s", inside ? io_failure() : "the file ends early");
    return -1;
}

static tmsize_t refuse_write(thandle_t client, void *buffer, tmsize_t bytes) {
    (void)client, (void)buffer, (void)bytes;
    return -1;
}

static toff_t file_size(thandle_t client) {
    return (toff_t)((const TiffHandle *)client)->file->size;
}

static toff_t seek(thandle_t client, toff_t offset, int whence) {
    TiffHandle *handle = client;
    handle->position = offset + (whence == SEEK_CUR ? handle->position : whence == SEEK_END ? file_size(client) : 0);
    return handle->position;
}

static int keep_descriptor(thandle_t client) {
    (void)client;
    return 0;
}

#define FORWARDS_FORMAT(index) __attribute__((format(printf, index, 0)))

FORWARDS_FORMAT(3)
static void record_error(thandle_t client, const char *module, const char *format, va_list arguments) {
    (void)module;
    TiffHandle *handle = client;
    if (handle && !handle->fault[0]) vsnprintf(handle->fault, sizeof handle->fault, format, arguments);
}

FORWARDS_FORMAT(3)
static void record_warning(thandle_t client, const char *module, const char *format, va_list arguments) {
    const TiffHandle *handle = client;
    const bool loses_pixels = handle && handle->decoding && !strstr(format, "Old-style");
    const bool loses_pages = strstr(format, "loop") != NULL;
    if (loses_pixels || loses_pages) record_error(client, module, format, arguments);
}

/* Handlers for one file came only with libtiff 4.5. Nothing else in recon uses libtiff, so every client that these
 * are given is a TiffHandle. */
static void install_handlers(void) {
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandlerExt(record_error);
    TIFFSetWarningHandlerExt(record_warning);
}

bool tiff_handle_open(TiffHandle *handle, const InputFile *file, int descriptor, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    *handle = (TiffHandle){.file = file, .descriptor = descriptor};
    /* m: no mapping, which would turn a file cut short into SIGBUS; c: strips as they are stored; h: header only */
    handle->tiff = TIFFClientOpen(last_component(file->path), "rmch", handle, read_bytes, refuse_write, seek,
                                  keep_descriptor, file_size, NULL, NULL);
    return handle->tiff || FAIL(error, STATUS_INPUT, "%s is not a TIFF file, or is damaged (%s)" DAMAGE_REMEDY,
                                file->path, handle->fault);
}

void tiff_handle_close(TiffHandle *handle) {
    if (handle->tiff) TIFFClose(handle->tiff);
    handle->tiff = NULL;
}

bool tiff_handle_turn_page(TiffHandle *handle, uint64_t directory) {
    TIFF *tiff = handle->tiff;
    handle->decoding = false;
    if (directory                    ? !TIFFSetSubDirectory(tiff, directory)
        : TIFFCurrentDirOffset(tiff) ? !TIFFReadDirectory(tiff)
                                     : !TIFFSetDirectory(tiff, 0))
        return false;
    /* libtiff reports a tag with a bad value as an error, then does without it. Only a failed read is a fault here. */
    if (!handle->read_failed) handle->fault[0] = '\0';
    return true;
}

bool tiff_handle_check(const TiffHandle *handle, bool ok, int page, Error *error) {
    if (ok && !handle->fault[0]) return true;
    return FAIL(error, STATUS_INPUT, "%s is damaged or truncated at page %d (%s)" DAMAGE_REMEDY, handle->file->path,
                page, handle->fault[0] ? handle->fault : "no reason given");
}
