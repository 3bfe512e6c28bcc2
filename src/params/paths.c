#include "params/paths.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"

/* The folder that `~` or `~user` stands for. NULL leaves the name as it is, as a shell does. */
static const char *home_folder(const char *typed, size_t length) {
    char user[256];
    if (typed[0] != '~' || length >= sizeof user) return NULL;
    const char *home = getenv("HOME");
    if (length == 1 && home && home[0] == '/') return home;
    snprintf(user, sizeof user, "%.*s", (int)length - 1, typed + 1);
    const struct passwd *account = length == 1 ? getpwuid(getuid()) : getpwnam(user);
    return account ? account->pw_dir : NULL;
}

static bool make_absolute(const char *typed, const char *folder, char path[MAX_PATH_BYTES], Error *error) {
    if (typed[0] == '/') return path_format(path, error, "%s", typed);
    const size_t first_name = strcspn(typed, "/");
    const char *home = home_folder(typed, first_name);
    if (home) return path_format(path, error, "%s%s", home, typed + first_name);
    if (folder && folder[0] == '/') return path_format(path, error, "%s/%s", folder, typed);
    char working[MAX_PATH_BYTES];
    if (!getcwd(working, sizeof working))
        return FAIL(error, STATUS_USAGE, "cannot find the working directory: %s; use an absolute path",
                    strerror(errno));
    return path_format(path, error, "%s/%s/%s", working, folder ? folder : ".", typed);
}

/* `path` is "" for the root. */
static bool descend(char path[MAX_PATH_BYTES], const char *name, Error *error) {
    char parent[MAX_PATH_BYTES];
    if (!realpath(path, parent)) memcpy(parent, path, strlen(path) + 1);
    if (strcmp(parent, "/") == 0) parent[0] = '\0';
    if (strcmp(name, "..") != 0) return path_format(path, error, "%s/%s", parent, name);
    const char *slash = strrchr(parent, '/');
    return path_format(path, error, "%.*s", slash ? (int)(slash - parent) : 0, parent);
}

bool paths_resolve(const char *typed, const char *folder, char path[MAX_PATH_BYTES], Error *error) {
    char absolute[MAX_PATH_BYTES];
    if (!make_absolute(typed, folder, absolute, error)) return false;
    path[0] = '\0';
    char *rest = NULL;
    for (const char *name = strtok_r(absolute, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
        if (strcmp(name, ".") != 0 && !descend(path, name, error)) return false;
    return path[0] || path_format(path, error, "/");
}

bool paths_folder_of(const char *file, char folder[MAX_PATH_BYTES], Error *error) {
    struct stat status;
    const char *slash = strrchr(file, '/');
    const bool descriptor = strcmp(file, "/dev/stdin") == 0 || strncmp(file, "/dev/fd/", 8) == 0;
    const bool stream = descriptor || (stat(file, &status) == 0 && !S_ISREG(status.st_mode));
    char typed[MAX_PATH_BYTES];
    const int length = slash && !stream ? (int)(slash + 1 - file) : 0;
    return path_format(typed, error, "%s%.*s", length && file[0] == '/' ? "" : "./", length, file) &&
           paths_resolve(typed, NULL, folder, error);
}

bool paths_exist(const char *typed, size_t length, const char *folder) {
    char start[MAX_PATH_BYTES], path[MAX_PATH_BYTES];
    Error ignored;
    return path_format(start, &ignored, "%.*s", (int)length, typed) && make_absolute(start, folder, path, &ignored) &&
           access(path, F_OK) == 0;
}

/* Cuts the last name off `path` and returns it; "" at the root. */
static char *cut_name(char *path) {
    char *slash = strrchr(path, '/');
    if (!slash) return path;
    *slash = '\0';
    return slash + 1;
}

/* Cuts `path` up into the scan's name and that of the folder above. A pattern goes by its folder. */
static void find_names(char *path, const char **name, const char **parent) {
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    char *last = cut_name(path), *extension = strrchr(last, '.');
    const bool pattern = !exists && strpbrk(last, "*?[");
    if (pattern) last = cut_name(path);
    if (!pattern && !(exists && S_ISDIR(status.st_mode)) && extension && extension > last + strspn(last, "."))
        *extension = '\0';
    *name = last;
    *parent = cut_name(path);
}

static bool print_filled(FILE *stream, const char *pattern, const char *name, const char *parent, Error *error) {
    for (const char *at = pattern; *at; at++) {
        const size_t letters = *at == '{' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_") : 0;
        if (!letters || at[letters + 1] != '}') {
            fputc(*at, stream);
            at += (*at == '{' || *at == '}') && at[1] == *at;
            continue;
        }
        const char *word = !strncasecmp(at, "{name}", 6) ? name : !strncasecmp(at, "{parent}", 8) ? parent : NULL;
        if (!word)
            return FAIL(error, STATUS_USAGE, "%.*s is neither {name} nor {parent}; write {{ and }} for plain braces",
                        min_int((int)letters + 2, 80), at);
        /* An empty name must not make the path absolute, nor a leading ~ send it home. */
        fprintf(stream, "%s%s", at == pattern ? "./" : "", word);
        at += letters + 1;
    }
    return true;
}

bool paths_fill_names(const char *pattern, const char *input, char path[MAX_PATH_BYTES], Error *error) {
    char pieces[MAX_PATH_BYTES];
    const char *name = NULL, *parent = NULL;
    TextBuilder builder;
    if (!path_format(pieces, error, "%s", input) || !text_begin(&builder, error)) return false;
    find_names(pieces, &name, &parent);
    if (!print_filled(builder.stream, pattern, name, parent, error)) {
        text_discard(&builder);
        return false;
    }
    char *filled = text_finish(&builder, error);
    const bool fits = filled && path_format(path, error, "%s", filled);
    free(filled);
    return fits;
}
