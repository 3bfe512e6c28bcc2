#include "scan/formats/hdf5/objects.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "scan/formats/hdf5/driver.h"
#include "scan/stack/input_file.h"
#include "scan/trial.h"

enum { MAX_LINKS_FOLLOWED = 32 };

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int lock_depth;

void h5_lock(void) {
    if (lock_depth++ > 0) return;
    pthread_mutex_lock(&library_lock);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void h5_unlock(void) {
    if (--lock_depth > 0) return;
    H5Eclear2(H5E_DEFAULT); /* errors left on a thread's stack would keep the library from closing */
    pthread_mutex_unlock(&library_lock);
}

void h5_close(hid_t id) {
    if (id >= 0) H5Idec_ref(id);
}

H5Text h5_file_name(hid_t object) {
    H5Text name = {""};
    H5Fget_name(object, name.text, sizeof name.text);
    return name;
}

H5Text h5_path(hid_t object) {
    H5Text path = {""};
    H5Iget_name(object, path.text, sizeof path.text);
    return path;
}

H5Text h5_name(hid_t object) {
    H5Text name;
    snprintf(name.text, sizeof name.text, "%.2000s:%.2000s", h5_file_name(object).text, h5_path(object).text);
    return name;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *context) {
    H5Text *cause = context;
    if (depth == 0 && entry->desc) snprintf(cause->text, sizeof cause->text, "%.200s", entry->desc);
    return 0;
}

H5Text h5_cause(void) {
    H5Text cause = {"no reason given"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
    return cause;
}

static void explain_open_failure(const char *path, const char *cause, Error *error) {
    InputFile file;
    if (input_file_open(&file, path, error)) {
        if (file.size == 0)
            error_set(error, STATUS_INPUT, "%s is empty" DAMAGE_REMEDY, path);
        else if (strstr(cause, "signature not found"))
            error_set(error, STATUS_INPUT, "%s is not an HDF5 or TIFF file, or its header is damaged; check the path",
                      path);
        else
            error_set(error, STATUS_INPUT, "%s is damaged, or from a newer HDF5 than %d.%d (%s)" DAMAGE_REMEDY, path,
                      H5_VERS_MAJOR, H5_VERS_MINOR, cause);
        if (strstr(cause, "truncated"))
            error_set(error, STATUS_INPUT, "%s is incomplete (%s)" DAMAGE_REMEDY, path, cause);
    }
    input_file_close(&file);
}

hid_t h5_open_root(const char *path, Error *error) {
    trial_step(path);
    const hid_t file = h5_driver_open(path);
    const hid_t root = file < 0 ? H5I_INVALID_HID : H5Oopen(file, "/", H5P_DEFAULT);
    if (root < 0) explain_open_failure(path, h5_cause().text, error);
    h5_close(file);
    return root;
}

static bool exists_beside(const char *neighbour, const char *name, char path[MAX_PATH_BYTES]) {
    Error ignored;
    const int folder_length = (int)(last_component(neighbour) - neighbour);
    return path_format(path, &ignored, "%.*s%s", folder_length, neighbour, name) && access(path, F_OK) == 0;
}

/* `folders` is a list with colons. As in the library, ${ORIGIN} before a single folder is that of the file `own`. */
static bool exists_under(const char *folders, const char *own, const char *name, char path[MAX_PATH_BYTES]) {
    static const char origin[] = "${ORIGIN}";
    char joined[MAX_PATH_BYTES];
    Error ignored;
    if (strncmp(folders, origin, strlen(origin)) == 0)
        return path_format(joined, &ignored, ".%s/%s", folders + strlen(origin), name) &&
               exists_beside(own, joined, path);
    for (const char *folder = folders; *folder; folder += strspn(folder, ":")) {
        const int length = (int)strcspn(folder, ":");
        if (length > 0 && path_format(path, &ignored, "%.*s/%s", length, folder, name) && access(path, F_OK) == 0)
            return true;
        folder += length;
    }
    return false;
}

bool h5_find_file(hid_t object, const char *name, const char *variable, char path[MAX_PATH_BYTES], Error *error) {
    const bool absolute = name[0] == '/';
    if (absolute && exists_beside("", name, path)) return true;
    const H5Text own = h5_file_name(object);
    const char *relative = absolute ? last_component(name) : name, *folders = getenv(variable);
    if (folders && exists_under(folders, own.text, relative, path)) return true;
    char real[PATH_MAX];
    /* Where the file was reached by a symbolic link, its true neighbours come first. */
    if (realpath(own.text, real) && exists_beside(real, relative, path)) return true;
    if (exists_beside(own.text, relative, path)) return true;
    return FAIL(error, STATUS_INPUT, "the file %s is missing; put it at %s, or set %s to its folder", name, path,
                variable);
}

hid_t h5_open_linked_root(hid_t object, const char *name, const char *variable, Error *error) {
    if (strcmp(name, ".") == 0) return h5_open(object, "/", error);
    char path[MAX_PATH_BYTES];
    return h5_find_file(object, name, variable, path, error) ? h5_open_root(path, error) : H5I_INVALID_HID;
}

static hid_t walk(hid_t group, const char *path, int *links_left, Error *error);

static hid_t follow_link(hid_t group, const char *name, const H5L_info_t *link, int *links_left, Error *error) {
    char value[2 * MAX_PATH_BYTES] = "";
    const char *file = ".", *path = value;
    if (--*links_left < 0 || link->u.val_size >= sizeof value ||
        H5Lget_val(group, name, value, sizeof value, H5P_DEFAULT) < 0 ||
        (link->type != H5L_TYPE_SOFT && H5Lunpack_elink_val(value, link->u.val_size, NULL, &file, &path) < 0)) {
        error_set(error, STATUS_INPUT, "the link is damaged or leads in a circle; repair it");
        return H5I_INVALID_HID;
    }
    if (link->type == H5L_TYPE_SOFT) return walk(group, path, links_left, error);
    const hid_t root = h5_open_linked_root(group, file, "HDF5_EXT_PREFIX", error);
    const hid_t object = root < 0 ? root : walk(root, path, links_left, error);
    h5_close(root);
    return object;
}

/* The library itself looks for the sources of a virtual data set, to find its extent or to read a list of numbers. It
 * is told to begin where h5_find_file() does: beside the true file, not beside a symbolic link to it. */
static hid_t open_hard_link(hid_t group, const char *name, H5Text *cause) {
    char folder[PATH_MAX];
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    if (realpath(h5_file_name(group).text, folder)) {
        folder[last_component(folder) - folder] = '\0';
        H5Pset_virtual_prefix(access, folder);
        H5Pset_efile_prefix(access, folder);
    }
    const hid_t object = H5Oopen(group, name, access);
    if (object < 0) *cause = h5_cause();
    h5_close(access);
    return object;
}

static hid_t open_child(hid_t group, const char *name, int *links_left, Error *error) {
    trial_step(h5_file_name(group).text);
    const bool outermost = *links_left == MAX_LINKS_FOLLOWED;
    H5L_info_t link;
    hid_t object = H5I_INVALID_HID;
    if (H5Iget_type(group) != H5I_GROUP || H5Lexists(group, name, H5P_DEFAULT) == 0) {
        error_set(error, STATUS_INPUT, "%s has no member '%s'; `h5ls -r` lists the paths that exist",
                  h5_name(group).text, name);
        return object;
    }
    const bool known = H5Lget_info(group, name, &link, H5P_DEFAULT) >= 0;
    if (known && link.type != H5L_TYPE_HARD) {
        object = follow_link(group, name, &link, links_left, error);
        if (object < 0 && outermost) error_prefix(error, "link '%s' of %s", name, h5_name(group).text);
        return object;
    }
    H5Text cause = h5_cause();
    if (known) object = open_hard_link(group, name, &cause);
    if (object >= 0) return object;
    error_set(error, STATUS_INPUT, "'%s' of %s is damaged, or from a newer HDF5 than %d.%d (%s)" DAMAGE_REMEDY, name,
              h5_name(group).text, H5_VERS_MAJOR, H5_VERS_MINOR, cause.text);
    return object;
}

static hid_t walk(hid_t group, const char *path, int *links_left, Error *error) {
    char names[MAX_PATH_BYTES], *rest = NULL;
    if (!path_format(names, error, "%s", path)) return H5I_INVALID_HID;
    hid_t object = H5Oopen(group, path[0] == '/' ? "/" : ".", H5P_DEFAULT);
    if (object < 0) error_set(error, STATUS_INPUT, "%s is damaged" DAMAGE_REMEDY, h5_name(group).text);
    for (char *name = strtok_r(names, "/", &rest); name && object >= 0; name = strtok_r(NULL, "/", &rest)) {
        if (strcmp(name, ".") == 0) continue;
        const hid_t child = open_child(object, name, links_left, error);
        h5_close(object);
        object = child;
    }
    return object;
}

hid_t h5_open(hid_t group, const char *path, Error *error) {
    return walk(group, path, &(int){MAX_LINKS_FOLLOWED}, error);
}

hid_t h5_open_dataset(hid_t group, const char *path, Error *error) {
    const hid_t object = h5_open(group, path, error);
    if (object < 0 || H5Iget_type(object) == H5I_DATASET) return object;
    error_set(error, STATUS_INPUT, "%s is not a data set; `h5ls -r` lists those that exist", h5_name(object).text);
    h5_close(object);
    return H5I_INVALID_HID;
}

bool h5_has(hid_t group, const char *path) {
    Error ignored;
    char parent_path[MAX_PATH_BYTES];
    const char *name = last_component(path);
    if (!name[0] || !path_format(parent_path, &ignored, "%.*s", (int)(name - path), path)) return false;
    const hid_t parent = h5_open(group, parent_path, &ignored);
    /* A group too damaged to answer counts as having it, so that opening it reports the damage. */
    const bool has = parent >= 0 && H5Iget_type(parent) == H5I_GROUP && H5Lexists(parent, name, H5P_DEFAULT) != 0;
    h5_close(parent);
    return has;
}
