#include "scan/formats/images/series.h"

#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "scan/formats/images/families.h"
#include "scan/formats/images/names.h"
#include "scan/formats/images/numbering.h"
#include "scan/formats/images/subfolders.h"

enum { MAX_LISTED_FAMILIES = 8 };

static void sort_files(FileList *files) {
    if (files->count > 1) qsort((void *)files->paths, (size_t)files->count, sizeof *files->paths, names_compare);
}

static bool refuse_mixture(const char *path, const Families *all, const Sorting *sorting, FrameKind asked,
                           Error *error) {
    error_set(error, STATUS_INPUT, "%s holds several series of frames:", path);
    for (int i = 0; i < min_int(all->count, MAX_LISTED_FAMILIES); i++) {
        const Family *family = &all->families[i];
        char pattern[MAX_PATH_BYTES];
        if (!family_pattern(all, family, pattern, error)) return false;
        error_append(error, "%s %s (%d file%s)", i ? "," : "", last_component(pattern), family->count,
                     family->count > 1 ? "s" : "");
    }
    error_append(error, "%s; set", all->count > MAX_LISTED_FAMILIES ? ", and more" : "");
    for (int kind = 0, listed = 0; kind < FRAME_KINDS; kind++) {
        const char *pattern = sorting->patterns[kind];
        if (pattern[0] || kind == (int)asked)
            error_append(error, "%s %s %s%s", listed++ ? "," : "", frame_kind_key((FrameKind)kind),
                         pattern[0] ? "= " : "to the pattern of the right one", pattern);
    }
    return false;
}

static bool suggest_references(const Families *all, Sorting *sorting, Error *error) {
    return kind_pattern(all, FRAMES_FLATS, sorting->patterns[FRAMES_FLATS], error) &&
           kind_pattern(all, FRAMES_DARKS, sorting->patterns[FRAMES_DARKS], error);
}

static bool is_given(const Location *location) {
    return location->none || location->path[0];
}

static const Family *largest_of_views(const Families *all) {
    const Family *largest = NULL;
    for (int i = 0; i < all->count; i++)
        if (all->families[i].kind == FRAMES_VIEWS && (!largest || all->families[i].count > largest->count))
            largest = &all->families[i];
    return largest;
}

static const Family *choose_family(const InputSettings *input, const Families *all, Sorting *sorting, Error *error) {
    if (all->count == 1) return &all->families[0];
    const Family *views = largest_of_views(all);
    bool rival = !views;    /* another family could be the views */
    bool unclaimed = false; /* there are flats or darks that no key names */
    for (int i = 0; views && i < all->count; i++) {
        const Family *other = &all->families[i];
        if (other->kind == FRAMES_VIEWS)
            rival = rival || (other != views && (other->count > 1 || views->count == 1));
        else if (!is_given(other->kind == FRAMES_FLATS ? &input->flats : &input->darks))
            unclaimed = true;
        else /* flatworm_0001.tif and its like, beside one stray */
            rival = rival || (views->count == 1 && other->count > 1);
    }
    if (!rival && !unclaimed) return views;
    sorting->mixed = true;
    if (suggest_references(all, sorting, error) &&
        (rival || family_pattern(all, views, sorting->patterns[FRAMES_VIEWS], error)))
        refuse_mixture(input->path, all, sorting, FRAMES_VIEWS, error);
    if (!views) subfolders_offer(input->path, sorting, error);
    return NULL;
}

static void warn_of_strays(const Families *all, const Family *views) {
    int warned = 0;
    for (const Family *other = all->families; other < all->families + all->count; other++) {
        if (other == views || warned++ >= MAX_LISTED_FAMILIES) continue;
        if (other->count == 1)
            log_warning("%s is left out: its name does not fit the series of %s", other->paths[0],
                        last_component(views->paths[0]));
        else
            log_warning(
                "%s and %d more like it are left out: they are neither views nor named by input.flats or input.darks",
                other->paths[0], other->count - 1);
    }
}

/* The files of input.flats and input.darks, sorted. A key that names none is reported when it is opened. */
static FileList list_claimed(const InputSettings *input) {
    FileList claimed = {0};
    Error ignored;
    for (int kind = FRAMES_FLATS; kind < FRAME_KINDS; kind++) {
        const char *path = kind == FRAMES_FLATS ? input->flats.path : input->darks.path;
        const int before = claimed.count;
        if (path[0] && !file_list_read(path, &claimed, &ignored)) claimed.count = before;
    }
    sort_files(&claimed);
    return claimed;
}

static void drop_claimed(FileList *files, const FileList *claimed) {
    int kept = 0;
    for (int i = 0; i < files->count; i++)
        if (!file_list_has(claimed, files->paths[i])) files->paths[kept++] = files->paths[i];
    files->count = kept;
}

static void keep_only(FileList *files, const Family *family) {
    memmove((void *)files->paths, (void *)family->paths, (size_t)family->count * sizeof *files->paths);
    files->count = family->count;
}

bool series_choose_views(const InputSettings *input, FileList *files, Sorting *sorting, Error *error) {
    if (files->how == LISTED_FILE) return true;
    FileList claimed = list_claimed(input);
    sort_files(files);
    const size_t skipped = shared_words(files);
    drop_claimed(files, &claimed);
    Families all = {0};
    const Family *views = NULL;
    if (files->count == 0) {
        error_set(error, STATUS_INPUT, "input.flats and input.darks take every file of %s; narrow their patterns",
                  input->path);
        subfolders_offer(input->path, sorting, error);
    } else if (find_families(files, skipped, &all, error)) {
        views = choose_family(input, &all, sorting, error);
    }
    if (views) {
        warn_of_strays(&all, views);
        keep_only(files, views);
    }
    const bool ok = views && numbering_check(files, &claimed, error);
    free(all.families);
    file_list_release(&claimed);
    return ok;
}

bool series_choose_references(const char *path, FrameKind kind, FileList *files, Error *error) {
    sort_files(files);
    if (files->how != LISTED_FOLDER) return true;
    Families all;
    if (!find_families(files, shared_words(files), &all, error)) return false;
    int of_kind = 0, unmarked = 0;
    for (int i = 0; i < all.count; i++) {
        of_kind += all.families[i].kind == kind;
        unmarked += all.families[i].kind == FRAMES_VIEWS;
    }
    /* flat_before_1 and flat_after_1 share the word that marks them. */
    const bool ok =
        all.count == 1 || of_kind == all.count || (unmarked == all.count && name_suggests(files->paths[0], 0) == kind);
    Sorting sorting = {0};
    if (!ok && suggest_references(&all, &sorting, error)) refuse_mixture(path, &all, &sorting, kind, error);
    free(all.families);
    return ok;
}

void series_suggest_references(const char *folder, Sorting *sorting) {
    Error ignored;
    FileList files = {0};
    Families all = {0};
    bool ok = file_list_read(folder, &files, &ignored);
    sort_files(&files);
    ok = ok && find_families(&files, 0, &all, &ignored) && suggest_references(&all, sorting, &ignored);
    if (!ok) *sorting = (Sorting){0};
    free(all.families);
    file_list_release(&files);
}
