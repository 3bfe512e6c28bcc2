#include "scan/formats/hdf5/layouts/entries.h"

#include <ctype.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "scan/formats/hdf5/dataset.h"

enum { SEARCH_DEPTH = 2, MAX_LIST_BYTES = 1500 };

extern const Layout NXTOMO_LAYOUT, EXCHANGE_LAYOUT, DIAD_LAYOUT, ALS_LAYOUT;
static const Layout *const LAYOUTS[] = {&NXTOMO_LAYOUT, &EXCHANGE_LAYOUT, &DIAD_LAYOUT, &ALS_LAYOUT};

typedef struct {
    int count;
    char text[MAX_LIST_BYTES + 8];
} PathList;

/* Each step is taken only if the one before finds no entry. Soft links are other names for entries, and exchange1
 * beside exchange holds what was computed from it. */
typedef enum { HARD_LINKS, SOFT_LINKS_TOO, NUMBERED_NAMES_TOO } Leniency;

typedef struct {
    const char *data; /* input.data: an entry that holds it wins */
    Leniency leniency;
    PathList found;
    Entry first, holder;
    Error broken_link; /* the first at the top of the search */
} Search;

typedef struct {
    Search *search;
    const char *path;
    int depth;
} Level;

static void list_path(PathList *list, const char *lead, const char *path, const char *remark) {
    const size_t used = strlen(list->text);
    if (used + strlen(path) + strlen(remark) + 4 < MAX_LIST_BYTES)
        snprintf(list->text + used, sizeof list->text - used, "%s%s%.1000s%s", used ? ", " : "", lead, path, remark);
    else if (!strstr(list->text, " ..."))
        snprintf(list->text + used, sizeof list->text - used, " ...");
    list->count++;
}

static bool lies_within(const char *path, const char *group) {
    return strncmp(path, group, strlen(group)) == 0 && path[strlen(group)] == '/';
}

const Layout *layout_of_group(hid_t group, const char *name) {
    for (int i = 0; i < COUNT_OF(LAYOUTS); i++)
        if (LAYOUTS[i]->is_entry(group, name)) return LAYOUTS[i];
    return NULL;
}

static void search_group(Search *search, hid_t group, const char *path, int depth);

static herr_t search_child(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    const Level *level = context;
    Search *search = level->search;
    char path[MAX_PATH_BYTES];
    Error error;
    if ((link->type == H5L_TYPE_SOFT && search->leniency == HARD_LINKS) ||
        !path_format(path, &error, "%s/%s", level->path, name))
        return 0;
    const hid_t child = h5_open(group, name, &error);
    if (child < 0 && level->depth == 0 && search->broken_link.status == STATUS_OK) search->broken_link = error;
    if (child >= 0 && H5Iget_type(child) == H5I_GROUP) search_group(search, child, path, level->depth + 1);
    h5_close(child);
    return 0;
}

/* The root's path is "". */
static void search_group(Search *search, hid_t group, const char *path, int depth) {
    char name[MAX_PATH_BYTES];
    int length = snprintf(name, sizeof name, "%s", last_component(path));
    while (search->leniency == NUMBERED_NAMES_TOO && length > 0 && isdigit((unsigned char)name[length - 1]))
        name[--length] = '\0';
    Entry entry = {.layout = layout_of_group(group, name)};
    if (entry.layout) {
        snprintf(entry.path, sizeof entry.path, "%s", path);
        if (search->found.count == 0) search->first = entry;
        if (lies_within(search->data, path)) search->holder = entry;
        list_path(&search->found, "", path, "");
        return;
    }
    if (depth < SEARCH_DEPTH)
        H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, search_child, &(Level){search, path, depth});
}

typedef struct {
    PathList stacks;
    Error broken_link; /* the first to another file */
} Contents;

static herr_t list_if_stack(hid_t root, const char *path, const H5L_info_t *link, void *context) {
    Contents *contents = context;
    Dataset dataset;
    Error ignored;
    if (link->type == H5L_TYPE_SOFT) return 0;
    if (link->type == H5L_TYPE_EXTERNAL && contents->broken_link.status == STATUS_OK)
        h5_close(h5_open(root, path, &contents->broken_link));
    if (dataset_open(root, path, 0, &dataset, &ignored) && (dataset.rank == 2 || dataset.rank == 3)) {
        char shape[96] = " (";
        for (int axis = 0; axis < dataset.rank; axis++)
            snprintf(shape + strlen(shape), 28, "%llu%s", (unsigned long long)dataset.size[axis],
                     axis + 1 < dataset.rank ? " x " : ")");
        list_path(&contents->stacks, "/", path, shape);
    }
    dataset_close(&dataset);
    return 0;
}

static bool refuse_unknown_layout(hid_t root, const char *start, const char **needed_key, Error *error) {
    Contents contents = {0};
    H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, list_if_stack, &contents);
    const bool broken = contents.broken_link.status != STATUS_OK;
    if (contents.stacks.count == 0 && broken) return FAIL(error, STATUS_INPUT, "%s", contents.broken_link.message);
    if (contents.stacks.count == 0)
        return FAIL(error, STATUS_INPUT, "%s holds no scan: it has no data set of 2 or 3 dimensions; name another file",
                    h5_file_name(root).text);
    *needed_key = "data";
    return FAIL(error, STATUS_INPUT,
                "%s%s%s is not Data Exchange, NXtomo, DIAD or ALS 8.3.2; set input.data to the frames, one of: %s%s%s",
                h5_file_name(root).text, start[0] ? ":" : "", start, contents.stacks.text,
                broken ? ". They may lie behind " : "", contents.broken_link.message);
}

/* With a slash before it and none after. */
static bool normalise(const char *path, char normal[MAX_PATH_BYTES], Error *error) {
    if (!path_format(normal, error, "/%s", path + strspn(path, "/"))) return false;
    for (size_t length = strlen(normal); length > 0 && normal[length - 1] == '/';) normal[--length] = '\0';
    return true;
}

static bool search_from(hid_t root, const char *start, Search *search, Error *error) {
    const hid_t group = h5_open(root, start, error);
    if (group < 0) {
        search_group(search, root, "", 0);
        const Error cause = *error;
        return search->found.count > 0 &&
               FAIL(error, STATUS_INPUT, "input.entry: %s. The scans there: %s", cause.message, search->found.text);
    }
    const Leniency most = search->data[0] ? SOFT_LINKS_TOO : NUMBERED_NAMES_TOO;
    for (; search->leniency <= most && search->found.count == 0 && H5Iget_type(group) == H5I_GROUP;
         search->leniency++) {
        search_group(search, group, start, 0);
    }
    /* A group that input.entry names need not call itself an entry. */
    for (int i = 0; i < COUNT_OF(LAYOUTS) && start[0] && search->found.count == 0; i++) {
        if (LAYOUTS[i]->gather || !h5_has(group, LAYOUTS[i]->places[PART_DATA][0])) continue;
        search->first.layout = LAYOUTS[i];
        search->found.count = 1;
    }
    h5_close(group);
    return true;
}

bool entry_choose(hid_t root, const char *wanted_entry, const char *wanted_data, Entry *entry, const char **needed_key,
                  Error *error) {
    char start[MAX_PATH_BYTES], data[MAX_PATH_BYTES];
    if (!normalise(wanted_entry, start, error) || !normalise(wanted_data, data, error)) return false;
    Search search = {.data = data};
    memcpy(search.first.path, start, sizeof start);
    if (!search_from(root, start, &search, error)) return false;
    *entry = search.holder.layout ? search.holder : search.first;
    /* Where input.data replaces frames that a layout gathers, its angles no longer count those. */
    if (wanted_data[0] && entry->layout && entry->layout->gather) entry->layout = NULL;
    if (search.holder.layout) return true;
    if (search.found.count > 1) {
        *needed_key = "entry";
        return FAIL(error, STATUS_INPUT, "%s holds %d scans; set input.entry to one of: %s", h5_file_name(root).text,
                    search.found.count, search.found.text);
    }
    const bool broken = search.broken_link.status != STATUS_OK;
    if (search.found.count == 1 && broken && !start[0]) log_warning("%s", search.broken_link.message);
    if (search.found.count == 1 || wanted_data[0]) return true;
    if (!broken) return refuse_unknown_layout(root, start, needed_key, error);
    *error = search.broken_link;
    return false;
}

bool entry_place(const Entry *entry, Part part, int index, char path[MAX_PATH_BYTES]) {
    const char *place = entry->layout && index < MAX_PLACES ? entry->layout->places[part][index] : NULL;
    if (!place) return false;
    Error ignored;
    if (strncmp(place, "../", 3) != 0) return path_format(path, &ignored, "%s/%s", entry->path, place);
    return path_format(path, &ignored, "%.*s%s", (int)(last_component(entry->path) - entry->path), entry->path,
                       place + 3);
}

bool entry_find(const Entry *entry, hid_t root, Part part, char path[MAX_PATH_BYTES]) {
    for (int i = 0; entry_place(entry, part, i, path); i++)
        if (h5_has(root, path)) return true;
    return false;
}
