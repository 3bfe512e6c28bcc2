/* Beamline 8.3.2 of the ALS, before it wrote Data Exchange. A group G has a data set for each frame, and its settings
 * as text attributes. G_0000_N.tif is view N; Gbak_K_P.tif and Gdrk_K_P.tif are flat and dark K, taken at view P. */
#include <math.h>
#include <string.h>

#include "base/growing.h"
#include "base/io.h"
#include "base/log.h"
#include "base/stop.h"
#include "scan/formats/hdf5/frame_datasets.h"
#include "scan/formats/hdf5/layouts/layout.h"
#include "scan/formats/hdf5/values.h"

static const char *const MARKS[FRAME_KINDS] = {[FRAMES_VIEWS] = "_", [FRAMES_FLATS] = "bak_", [FRAMES_DARKS] = "drk_"};

typedef struct {
    FrameKind kind;
    int repeat, view; /* K, and N or P */
    int turn;         /* its place in time: 2 N + 1 for a view, and the even numbers between those for the others */
} Frame;

typedef struct {
    H5Text path; /* of the group */
    Frame *frames;
    int count, capacity;
    int views; /* as planned, or as stored if those are more */
    Error *error;
} Listing;

static bool is_entry(hid_t group, const char *name) {
    (void)name;
    return H5Aexists(group, "nangles") > 0 && H5Aexists(group, "nrays") > 0;
}

static H5Text frame_name(const Listing *listing, Frame frame) {
    H5Text name;
    snprintf(name.text, sizeof name.text, "%.4000s%s%04d_%04d.tif", last_component(listing->path.text),
             MARKS[frame.kind], frame.repeat, frame.view);
    return name;
}

static bool parse_name(const Listing *listing, const char *name, Frame *frame) {
    const size_t stem = strlen(last_component(listing->path.text));
    for (int kind = 0; kind < FRAME_KINDS && strlen(name) > stem + strlen(MARKS[kind]); kind++) {
        char *end = NULL;
        const long repeat = strtol(name + stem + strlen(MARKS[kind]), &end, 10);
        const long view = *end ? strtol(end + 1, NULL, 10) : -1;
        if (repeat < 0 || repeat >= (kind == FRAMES_VIEWS ? 1 : MAX_FRAMES) || view < 0 || view >= MAX_FRAMES) continue;
        *frame = (Frame){.kind = (FrameKind)kind, .repeat = (int)repeat, .view = (int)view};
        if (strcmp(name, frame_name(listing, *frame).text) == 0) return true;
    }
    return false;
}

static bool append(Listing *listing, Frame frame) {
    if (!MAKE_ROOM(listing->frames, listing->count, listing->capacity, listing->error)) return false;
    listing->frames[listing->count++] = frame;
    return true;
}

static herr_t list_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    (void)group, (void)link;
    Listing *listing = context;
    Frame frame;
    if (!parse_name(listing, name, &frame)) {
        if (strstr(name, ".tif"))
            log_warning("%s holds images that are not named as its views, flats or darks; they are left out",
                        listing->path.text);
    } else if (frame.kind == FRAMES_VIEWS) {
        listing->views = max_int(listing->views, frame.view + 1);
    } else if (!append(listing, frame)) {
        return 1;
    }
    return 0;
}

static int compare_frames(const void *a, const void *b) {
    const Frame *first = a, *second = b;
    if (first->turn != second->turn) return first->turn - second->turn;
    return first->kind != second->kind ? (int)first->kind - (int)second->kind : first->repeat - second->repeat;
}

/* 0 unless it is a possible count. */
static int planned_views(hid_t group) {
    const double count = h5_attribute_number(group, "nangles");
    return count >= 1 && count <= MAX_FRAMES ? (int)count : 0;
}

/* All frames in the order of their taking, with every view that should be there. Flats and darks "at" a view come
 * before it, but those at the last one close the scan. */
static bool list_frames(hid_t group, Listing *listing, Error *error) {
    *listing = (Listing){.path = h5_path(group), .views = planned_views(group), .error = error};
    if (listing->views == 0)
        return FAIL(error, STATUS_INPUT,
                    "%s: the attribute nangles is not a number of views from 1 to %d" DAMAGE_REMEDY,
                    h5_name(group).text, MAX_FRAMES);
    const herr_t result = H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, list_link, listing);
    if (result != 0)
        return result < 0 && FAIL(error, STATUS_INPUT, "%s cannot be listed" DAMAGE_REMEDY, h5_name(group).text);
    for (Frame *frame = listing->frames; frame && frame < listing->frames + listing->count; frame++)
        frame->turn = 2 * (frame->view + (frame->view == listing->views - 1));
    for (int view = 0; view < listing->views; view++)
        if (!append(listing, (Frame){.kind = FRAMES_VIEWS, .view = view, .turn = 2 * view + 1})) return false;
    qsort(listing->frames, (size_t)listing->count, sizeof *listing->frames, compare_frames);
    return true;
}

/* A view that is not used may be missing, so that the finished part of a broken-off scan can be reconstructed. */
static bool add_frame(FrameDatasets *datasets, const Listing *listing, int plane, const InputSettings *input,
                      Error *error) {
    const Frame frame = listing->frames[plane];
    const H5Text name = frame_name(listing, frame);
    if (h5_has(datasets->group, name.text)) return frame_datasets_add(datasets, name.text, plane, error);
    return !input || !view_is_used(input, frame.view) ||
           FAIL(error, STATUS_INPUT,
                "%s lacks %s, which is view %d of %d; the scan is incomplete: copy it again, or leave the view out "
                "with input.views or input.exclude",
                h5_name(datasets->group).text, name.text, frame.view, listing->views);
}

static bool gather(ScanBuilder *builder, hid_t group, bool for_views, StoredFrames *frames, Error *error) {
    Listing listing;
    uint8_t *kinds = list_frames(group, &listing, error) ? builder_allocate(builder, listing.count, 1, error) : NULL;
    FrameDatasets datasets = {.group = group, .planes = listing.count};
    bool ok = kinds != NULL;
    for (int plane = 0; ok && plane < listing.count; plane++) {
        kinds[plane] = (uint8_t)listing.frames[plane].kind;
        ok = keep_running(error) && add_frame(&datasets, &listing, plane, for_views ? builder->input : NULL, error);
    }
    free(listing.frames);
    frames->stack = builder_keep_stack(builder, (Stack *)datasets.composite);
    frames->order = ORDER_PROJECTIONS;
    frames->kinds = kinds;
    return ok && frame_datasets_finish(&datasets, error);
}

/* False unless every view that is used has an angle, and they differ. */
static bool read_logged_angles(const ScanBuilder *builder, hid_t group, AngleList *list) {
    const Listing listing = {.path = h5_path(group)};
    double least = NAN, most = NAN;
    for (int view = 0; view < list->count; view++) {
        Error ignored;
        const hid_t frame = h5_open(group, frame_name(&listing, (Frame){.view = view}).text, &ignored);
        const double angle = list->values[view] = frame < 0 ? NAN : h5_attribute_number(frame, "rot_angle");
        h5_close(frame);
        if (isnan(angle) && view_is_used(builder->input, view)) return false;
        least = fmin(least, angle);
        most = fmax(most, angle);
    }
    return least < most;
}

/* The planned range includes both of its ends. */
static bool read_angles(const ScanBuilder *builder, hid_t group, AngleList *list, Error *error) {
    const int views = builder->scan->frames[FRAMES_VIEWS].count, planned = planned_views(group);
    list->values = allocate(views, sizeof *list->values, error);
    list->count = views;
    snprintf(list->unit, sizeof list->unit, "degrees");
    if (!list->values || !path_format(list->source, error, "%s", h5_name(group).text)) return false;
    if (read_logged_angles(builder, group, list)) return path_format(list->origin, error, "each view's rot_angle");
    const double step = h5_attribute_number(group, "arange") / (planned - 1);
    for (int view = 0; view < views; view++) list->values[view] = view * step;
    list->count = planned;
    if (isfinite(step)) return path_format(list->origin, error, "the attributes arange and nangles");
    free(list->values);
    list->values = NULL;
    return true;
}

/* Camera_Z_Support is a motor's position, which need not be the distance from the sample, so it is not here. */
const Layout ALS_LAYOUT = {
    .name = "ALS 8.3.2",
    .is_entry = is_entry,
    .places = {[PART_PIXEL_SIZE] = {"@pxsize"}, [PART_ENERGY] = {"@senergy"}},
    .attribute_units = {[PART_PIXEL_SIZE] = "mm", [PART_ENERGY] = "eV"},
    .gather = gather,
    .read_angles = read_angles,
};
