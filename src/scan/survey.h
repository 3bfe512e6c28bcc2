/* The steps of opening a scan, which scan_open() and scan_inspect() share. */
#ifndef RECON_SCAN_SURVEY_H
#define RECON_SCAN_SURVEY_H

#include "scan/hdf5/values.h"
#include "scan/layouts/layout.h"
#include "scan/sources.h"
#include "scan/tiff/series.h"

enum { MAX_NOTES = 16, MAX_NEEDS = 4, FRAME_UNUSED = FRAME_KINDS };

/* A key of [input] without which the scan cannot be reconstructed. */
typedef struct {
    const char *key;
    Error reason;
} Need;

typedef struct {
    const InputSettings *input;
    Pool *pool;
    Scan *scan;
    hid_t root; /* negative for TIFF */
    Entry entry;
    int stored_frames; /* of the views' stack, keyed flats and darks included */
    uint8_t *kinds;    /* per stored frame: a FrameKind or FRAME_UNUSED; NULL without an image key */
    Sorting sorting;
    char notes[MAX_NOTES][1024]; /* what was found and assumed */
    int note_count;
    Need needs[MAX_NEEDS];
    int need_count;
} Survey;

Survey *survey_create(const InputSettings *input, Pool *pool, Error *error) MUST_CHECK;

/* Also closes survey->scan, unless the caller has taken it and left NULL. */
void survey_destroy(Survey *survey);

/* Carries on past a key that is needed where it can, so success may leave needs. A failure that is the lack of a
 * key leaves one too. */
bool survey_run(Survey *survey, Error *error) MUST_CHECK;

void survey_note(Survey *survey, const char *label, const char *format, ...) PRINTF_LIKE(3);
void survey_need(Survey *survey, const char *key, const Error *reason);

/* The steps, in order. */
bool survey_views(Survey *survey, Error *error) MUST_CHECK;
bool survey_references(Survey *survey, Error *error) MUST_CHECK;
bool survey_angles(Survey *survey, Error *error) MUST_CHECK;
void survey_quantities(Survey *survey);

/* A data set that a key names. */
typedef struct {
    hid_t root; /* for h5_close(); negative if the key names an ordinary file */
    const char *path;
} Place;

bool survey_locate(const Survey *survey, const Location *location, Place *place, Error *error) MUST_CHECK;

/* A stack that the scan owns, and the order that it claims. */
typedef struct {
    const Stack *stack;
    Order order;
} Opened;

bool survey_open_dataset(Survey *survey, hid_t root, const char *path, Opened *opened, Error *error) MUST_CHECK;
bool survey_open_tiff(Survey *survey, const char *path, FrameKind kind, Opened *opened, Error *error) MUST_CHECK;

/* The path of an image key in the same group as the frames, if there is one. */
bool survey_key_beside(hid_t root, const char *data_path, char path[MAX_PATH_BYTES]);

/* Reads an image key with one number for each of the stack's frames. The caller frees the result. */
uint8_t *survey_read_kinds(hid_t root, const char *path, const Stack *stack, int frames, Error *error) MUST_CHECK;

/* Appends the frames of that kind, or with no `kinds` all frames, to the scan's. */
bool survey_add_run(Survey *survey, FrameKind kind, const Stack *stack, bool sinograms, const uint8_t *kinds,
                    Error *error) MUST_CHECK;

#endif
