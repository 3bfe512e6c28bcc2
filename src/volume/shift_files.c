#include "volume/shift_files.h"

#include <stdlib.h>

#include "base/text.h"

static const struct {
    const char *member, *file;
} NAMES[SHIFT_DIRECTIONS] = {
    [SHIFT_HORIZONTAL] = {"horizontal", "shifts.txt"}, [SHIFT_VERTICAL] = {"vertical", "vertical_shifts.txt"}};

static const json_t *stored_shifts(const Record *record, int direction) {
    return json_object_get(json_object_get(record->json, "shifts"), NAMES[direction].member);
}

bool record_add_shifts(Record *record, const ViewShifts *shifts, Error *error) {
    if (!shifts) return true;
    json_t *member = json_object();
    int failures = json_object_set_new(record->json, "shifts", member) != 0;
    for (int i = 0; i < SHIFT_DIRECTIONS && !failures; i++)
        failures += json_object_set_new(member, NAMES[i].member, record_numbers(shifts->pixels[i], shifts->views)) != 0;
    return failures == 0 || RECORD_FAIL(error);
}

void record_copy_shifts(const Record *record, ViewShifts *shifts) {
    for (int i = 0; i < SHIFT_DIRECTIONS; i++)
        if (shifts->views == 0 || json_array_size(stored_shifts(record, i)) != (size_t)shifts->views) return;
    for (int i = 0; i < SHIFT_DIRECTIONS; i++)
        for (int view = 0; view < shifts->views; view++)
            shifts->pixels[i][view] = json_number_value(json_array_get(stored_shifts(record, i), (size_t)view));
    shifts->known = true;
}

bool record_has_shifts(const Record *record) {
    return stored_shifts(record, SHIFT_HORIZONTAL) != NULL;
}

bool is_shift_file(const char *name) {
    return name_is_whole_or_partial(name, NAMES[SHIFT_HORIZONTAL].file) ||
           name_is_whole_or_partial(name, NAMES[SHIFT_VERTICAL].file);
}

static bool put_column(const Folder *folder, const char *name, const json_t *list, Error *error) {
    TextBuilder builder;
    if (!text_begin(&builder, error)) return false;
    for (size_t view = 0; view < json_array_size(list); view++)
        fprintf(builder.stream, "%.15g\n", json_number_value(json_array_get(list, view)));
    char *text = text_finish(&builder, error);
    const bool ok = text && folder_put(folder, name, (Bytes){text, (int64_t)builder.length}, error);
    free(text);
    return ok;
}

bool shift_files_save(const Folder *folder, const Record *record, Error *error) {
    for (int i = 0; i < SHIFT_DIRECTIONS && record_has_shifts(record); i++)
        if (!folder_has(folder, NAMES[i].file) && !put_column(folder, NAMES[i].file, stored_shifts(record, i), error))
            return false;
    return true;
}
