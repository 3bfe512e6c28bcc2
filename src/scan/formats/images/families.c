#include "scan/formats/images/families.h"

#include <ctype.h>

#include "scan/formats/images/image_file.h"
#include "scan/formats/images/names.h"

size_t shared_words(const FileList *files) {
    const char *first = files->paths[0];
    size_t shared = names_common_start(files->paths, files->count);
    while (shared > 0 && isalpha((unsigned char)first[shared - 1]) && isalpha((unsigned char)first[shared])) shared--;
    return shared;
}

/* Cameras split a stack into frames.tif, frames@0001.tif, ..., of equal lengths but for the last. A single picture
 * with such a name is more likely a snapshot. */
static bool is_first_part(const Family *first, const Family *rest) {
    if (first->count != 1 || !name_continues(first->paths[0], rest->paths[0])) return false;
    const int pages = count_images(first->paths[0]), next_pages = count_images(rest->paths[0]);
    return pages > 1 && (rest->count > 1 ? pages == next_pages : pages > next_pages);
}

static int count_points(const char *path) {
    int count = 0;
    for (; *path; path++) count += *path == '.';
    return count;
}

/* Names that give angles may lack the decimals of whole ones: s_0.75, s_3. A single name with decimals is a stray. */
static bool are_one_list_of_angles(const Family *a, const Family *b) {
    const Family *with_decimals = count_points(a->paths[0]) > count_points(b->paths[0]) ? a : b;
    return with_decimals->count > 1 && names_read_decimals(a->paths, a->count + b->count, NULL);
}

/* Joins neighbours that are one series. */
static void join_families(Families *all) {
    int kept = min_int(all->count, 1);
    for (int i = 1; i < all->count; i++) {
        Family *last = &all->families[kept - 1];
        const Family *next = &all->families[i];
        if (last->kind == next->kind && (is_first_part(last, next) || are_one_list_of_angles(last, next)))
            last->count += next->count;
        else
            all->families[kept++] = *next;
    }
    all->count = kept;
}

bool find_families(const FileList *files, size_t skipped, Families *all, Error *error) {
    *all = (Families){.files = files, .families = allocate(files->count, sizeof *all->families, error)};
    for (int i = 0; all->families && i < files->count; i++) {
        if (i == 0 || names_compare_families(files->paths[i - 1], files->paths[i]) != 0)
            all->families[all->count++] =
                (Family){.paths = files->paths + i, .kind = name_suggests(files->paths[i], skipped)};
        all->families[all->count - 1].count++;
    }
    if (all->families) join_families(all);
    return all->families != NULL;
}

bool family_pattern(const Families *all, const Family *family, char pattern[MAX_PATH_BYTES], Error *error) {
    return names_pattern(family->paths, family->count, all->files->paths, all->files->count, pattern, error);
}

bool kind_pattern(const Families *all, FrameKind kind, char pattern[MAX_PATH_BYTES], Error *error) {
    Family joined = {0};
    pattern[0] = '\0';
    for (int i = 0; i < all->count; i++) {
        const Family *family = &all->families[i];
        if (family->kind != kind) continue;
        if (joined.count > 0 && joined.paths + joined.count != family->paths) return true;
        if (joined.count == 0) joined.paths = family->paths;
        joined.count += family->count;
    }
    return joined.count == 0 || family_pattern(all, &joined, pattern, error);
}
