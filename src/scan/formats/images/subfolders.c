#include "scan/formats/images/subfolders.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "scan/formats/images/listing.h"
#include "scan/formats/images/names.h"

/* The slices of an earlier run are images too. */
static bool holds_frames(const char *folder) {
    Error ignored;
    char record[MAX_PATH_BYTES];
    if (!path_is_folder(folder) || !path_format(record, &ignored, "%s/recon.json", folder) || access(record, F_OK) == 0)
        return false;
    FileList files = {0};
    const bool listed = file_list_read(folder, &files, &ignored);
    file_list_release(&files);
    return listed;
}

/* Counts the subfolders of each kind, and keeps the path of the last. */
static void sort_subfolders(const char *folder, Sorting *found, int counts[FRAME_KINDS]) {
    DIR *stream = opendir(folder);
    if (!stream) return;
    for (const struct dirent *entry = readdir(stream); entry; entry = readdir(stream)) {
        Error ignored;
        char path[MAX_PATH_BYTES];
        if (entry->d_name[0] == '.' || !path_format(path, &ignored, "%s/%s", folder, entry->d_name) ||
            !holds_frames(path))
            continue;
        const FrameKind kind = name_suggests(path, 0);
        memcpy(found->patterns[kind], path, sizeof path);
        counts[kind]++;
    }
    closedir(stream);
}

void subfolders_offer(const char *folder, Sorting *sorting, Error *error) {
    Sorting found = {0};
    int counts[FRAME_KINDS] = {0};
    sort_subfolders(folder, &found, counts);
    if (counts[FRAMES_VIEWS] != 1) return;
    sorting->mixed = true;
    error_set(error, STATUS_INPUT, "%s holds no views, but one of its subfolders does; set", folder);
    for (int kind = 0; kind < FRAME_KINDS; kind++) {
        char *pattern = sorting->patterns[kind];
        if (!pattern[0] && counts[kind] == 1) memcpy(pattern, found.patterns[kind], MAX_PATH_BYTES);
        if (pattern[0]) error_append(error, "%s %s = %s", kind ? "," : "", frame_kind_key((FrameKind)kind), pattern);
    }
}
