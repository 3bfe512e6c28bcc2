#include "volume/identity.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/json.h"
#include "params/params.h"

#define TEXT_DIGEST_KEY "recon_ini_digest"
#define STAMP_KEY "write_stamp"

static json_t *key_value(const Settings *settings, int key, Error *error) {
    char *text = params_key_value(settings, key, error);
    if (!text) return NULL;
    json_t *value = record_string(text);
    free(text);
    if (!value) record_report_no_memory(error);
    return value;
}

/* "parameters" gets the keys as given, and "resolved" those that the run then changed. */
static bool describe_key(json_t *identity, const Settings *given, const Settings *resolved, int key, Error *error) {
    if (!params_key_shapes_result(given, key) && !params_key_shapes_result(resolved, key)) return true;
    const char *name = params_key_name(key);
    json_t *before = key_value(given, key, error), *after = before ? key_value(resolved, key, error) : NULL;
    bool ok = after != NULL;
    if (ok) {
        const bool noted =
            json_object_set(json_object_get(identity, "parameters"), name, before) == 0 &&
            (json_equal(before, after) || json_object_set(json_object_get(identity, "resolved"), name, after) == 0);
        ok = noted || RECORD_FAIL(error);
    }
    json_decref(before);
    json_decref(after);
    return ok;
}

json_t *identity_describe(const OutputRequest *request, const Settings *resolved, const AutoValues *values,
                          Error *error) {
    const Scan *scan = request->scan;
    char arithmetic[ARITHMETIC_BYTES];
    if (!request->arithmetic(request->context, values, arithmetic, error)) return NULL;
    json_t *input =
        json_pack("{s:o, s:s, s:s, s:s}", "path", record_string(request->settings->input.path), "fingerprint",
                  scan->fingerprint, "views_fingerprint", scan->views_fingerprint, "side_files", request->side_files);
    json_t *identity = json_pack("{s:s, s:o, s:s, s:{}, s:{}}", "arithmetic", arithmetic, "input", input, STAMP_KEY,
                                 scan->write_stamp, "parameters", "resolved");
    bool ok = identity || RECORD_FAIL(error);
    for (int key = 0; ok && key < params_key_count(); key++)
        ok = describe_key(identity, request->settings, resolved, key, error);
    if (ok) return identity;
    json_decref(identity);
    return NULL;
}

static const char *input_text(const Record *record, const char *member) {
    return text_or_empty(json_object_get(record->json, "input"), member);
}

const char *identity_input_path(const Record *record) {
    return input_text(record, "path");
}

static void PRINTF_LIKE(2) add_difference(Comparison *comparison, const char *format, ...) {
    char *text = comparison->differences;
    size_t length = strlen(text);
    if (length > 0 && length + 2 < sizeof comparison->differences) length += (size_t)sprintf(text + length, ", ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof comparison->differences - length, format, arguments);
    va_end(arguments);
}

/* The fingerprint or the side files' digest vouches for what is in these files, so they may move. */
static bool names_moved_file(const char *name, const json_t *before, const json_t *now) {
    static const char *const keys[] = {"input.path",
                                       "input.flats",
                                       "input.darks",
                                       "input.angles",
                                       "geometry.shifts",
                                       "geometry.vertical_shifts",
                                       "reconstruction.filter_file"};
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(name, keys[i]) == 0) return json_string_value(before)[0] == '/' && json_string_value(now)[0] == '/';
    return false;
}

/* The fingerprint covers none of these. Where they are not given, what the scan states counts as if it were. */
static bool is_stated_by_scan(const char *name) {
    return strcmp(name, "geometry.pixel_size_um") == 0 || strcmp(name, "geometry.energy_kev") == 0 ||
           strcmp(name, "geometry.propagation_distance_mm") == 0 || strcmp(name, "input.flip") == 0 ||
           strcmp(name, "geometry.source_distance_mm") == 0;
}

static const char *shown(const json_t *value) {
    return json_string_length(value) ? json_string_value(value) : "not given";
}

static bool compare_key(const Record *record, const OutputRequest *request, const Settings *defaults, int key,
                        Comparison *comparison, Error *error) {
    const char *name = params_key_name(key);
    json_t *resolved = json_object_get(json_object_get(record->json, "resolved"), name);
    const bool stated = is_stated_by_scan(name);
    json_t *stored = stated && resolved ? resolved : json_object_get(json_object_get(record->json, "parameters"), name);
    /* A key that is younger than the record had its default then. */
    json_t *before = json_is_string(stored) ? json_incref(stored) : key_value(defaults, key, error);
    json_t *now = before ? key_value(stated ? request->stated : request->settings, key, error) : NULL;
    const bool ok = now != NULL;
    if (ok && !json_equal(now, before) && !json_equal(now, resolved) && !names_moved_file(name, before, now))
        add_difference(comparison, "%s (%.200s there, %.200s here)", name, shown(before), shown(now));
    json_decref(before);
    json_decref(now);
    return ok;
}

static void note_unknown_keys(const Record *record, Comparison *comparison) {
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(record->json, "parameters"), name, value) {
        int key = 0;
        while (key < params_key_count() && strcmp(params_key_name(key), name) != 0) key++;
        if (key == params_key_count())
            add_difference(comparison, "%.200s (%.200s there, unknown to this recon)", name, shown(value));
    }
}

bool identity_compare(const Record *record, const OutputRequest *request, Comparison *comparison, Error *error) {
    *comparison = (Comparison){
        .same_scan = strcmp(input_text(record, "views_fingerprint"), request->scan->views_fingerprint) == 0};
    if (comparison->same_scan && strcmp(input_text(record, "fingerprint"), request->scan->fingerprint) != 0)
        add_difference(comparison, "the flats, darks or angles");
    Settings *defaults = allocate(1, sizeof *defaults, error);
    if (!defaults) return false;
    params_defaults(defaults);
    bool ok = true;
    for (int key = 0; ok && key < params_key_count(); key++)
        if (params_key_shapes_result(request->settings, key))
            ok = compare_key(record, request, defaults, key, comparison, error);
    free(defaults);
    note_unknown_keys(record, comparison);
    if (strcmp(input_text(record, "side_files"), request->side_files) != 0)
        add_difference(comparison,
                       "the numbers in geometry.shifts, geometry.vertical_shifts or reconstruction.filter_file");
    return ok;
}

bool identity_same_arithmetic(const Record *record, const OutputRequest *request, bool *same, Error *error) {
    char arithmetic[ARITHMETIC_BYTES];
    if (!request->arithmetic(request->context, &record->values, arithmetic, error)) return false;
    *same = strcmp(arithmetic, text_or_empty(record->json, "arithmetic")) == 0;
    return true;
}

bool identity_input_touched(const Record *record, const Scan *scan) {
    const char *first = text_or_empty(record->json, STAMP_KEY);
    return first[0] && strcmp(first, scan->write_stamp) != 0;
}

bool identity_note_mixed_input(Record *record, Error *error) {
    return json_object_set_new(record->json, STAMP_KEY, json_string("mixed")) == 0 || RECORD_FAIL(error);
}

static json_t *text_digest(Bytes text) {
    return json_sprintf("%016llx", (unsigned long long)XXH3_64bits(text.data, (size_t)text.size));
}

bool identity_note_parameter_text(Record *record, Bytes text, Error *error) {
    return json_object_set_new(record->json, TEXT_DIGEST_KEY, text_digest(text)) == 0 || RECORD_FAIL(error);
}

bool identity_has_parameter_text(const Record *record, Bytes text) {
    json_t *digest = text_digest(text);
    const bool same = json_equal(digest, json_object_get(record->json, TEXT_DIGEST_KEY));
    json_decref(digest);
    return same;
}
