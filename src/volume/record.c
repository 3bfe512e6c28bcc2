#include "volume/record.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "volume/formats/formats.h"

/* A run with a revised arithmetic has a record of the later version. A recon that knows of no arithmetic then refuses
 * the folder, and does not add slices of its own. */
enum { PLAIN_VERSION = 1, REVISED_VERSION = 2 };
enum { HEADERS_WITH_PROVENANCE = 2, MAX_LISTED_PROCESSES = 4096, ESCAPE_BYTES = 4 };

void record_report_no_memory(Error *error) {
    error_set(error, STATUS_FAILED, "not enough memory for " RECORD_NAME "; lower run.host_memory");
}

json_t *record_string(const char *text) {
    char *escaped = malloc(ESCAPE_BYTES * strlen(text) + 1), *end = escaped;
    if (!escaped) return NULL;
    while (*text) {
        const size_t length = (size_t)text_character_bytes(text);
        end = length ? mempcpy(end, text, length) : end + sprintf(end, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    json_t *string = json_stringn(escaped, (size_t)(end - escaped));
    free(escaped);
    return string;
}

bool record_reads_volume(const json_t *json) {
    return strcmp(text_or_empty(json_object_get(json, "parameters"), "input.values"), "volume") == 0;
}

static int version_for(const json_t *json) {
    return text_or_empty(json, "arithmetic")[0] ? REVISED_VERSION : PLAIN_VERSION;
}

json_t *record_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *record_numbers(const double *values, int count) {
    if (!values) return json_null();
    json_t *list = json_array();
    int failures = 0;
    for (int i = 0; i < count; i++) failures += json_array_append_new(list, json_real(values[i])) != 0;
    if (failures == 0) return list;
    json_decref(list);
    return NULL;
}

static bool unpack_shape(json_t *json, VolumeShape *shape) {
    shape->voxel_size_um = number_or(json_array_get(json_object_get(json, "voxel_size_um"), 2), NAN);
    if (json_is_null(json_object_get(json, "shape"))) return true;
    return json_unpack(json, "{s:[iii], s:i, s:i}", "shape", &shape->slices, &shape->height, &shape->width, "first_row",
                       &shape->first_row, "row_step", &shape->row_step) == 0 &&
           shape->slices > 0 && shape->first_row >= 0 && shape->row_step > 0;
}

/* Headers are compared byte for byte, so this takes only what stays the same for the life of a record. */
static bool unpack_provenance(Record *record) {
    const json_t *json = record->json, *input = json_object_get(json, "input");
    if (json_integer_value(json_object_get(json, "header_version")) < HEADERS_WITH_PROVENANCE) return true;
    record->provenance = json_pack(
        "{s:s, s:s, s:{s:s, s:s}}", "program", "recon", "version", text_or_empty(json, "version"), "parameters",
        "raw_file", text_or_empty(input, "path"), "raw_fingerprint", text_or_empty(input, "fingerprint"));
    json_t *parameters = json_object_get(record->provenance, "parameters");
    return json_object_update(parameters, json_object_get(json, "parameters")) == 0 &&
           json_object_update(parameters, json_object_get(json, "resolved")) == 0;
}

static bool unpack(Record *record) {
    const char *format, *backend;
    int complete;
    json_t *center, *range, *tv_weight, *clipped;
    if (json_unpack(record->json, "{s:b, s:s, s:s, s:o, s:o, s:o, s:o, s:[], s:[], s:{}, s:{}, s:{}}", "complete",
                    &complete, "format", &format, "backend", &backend, "center", &center, "range", &range, "tv_weight",
                    &tv_weight, "clipped_voxels", &clipped, "warnings", "processes", "input", "parameters",
                    "resolved") != 0)
        return false;
    record->complete = complete;
    record->clipped = json_is_integer(clipped) ? json_integer_value(clipped) : -1;
    record->values =
        (AutoValues){.center = number_or(center, NAN),
                     .tilt_deg = json_number_value(json_object_get(record->json, "tilt_deg")), /* 0 if absent */
                     .range = {number_or(json_array_get(range, 0), NAN), number_or(json_array_get(range, 1), NAN)},
                     .tv_weight = number_or(tv_weight, NAN),
                     .solver_weight = number_or(json_object_get(record->json, "solver_weight"), NAN),
                     .field_size = number_or(json_object_get(record->json, "field_size"), NAN),
                     .backend = strcmp(backend, "cuda") == 0 ? BACKEND_CUDA : BACKEND_CPU};
    const bool sinograms = strcmp(text_or_empty(record->json, "content"), "sinograms") == 0;
    record->format = volume_format_holding(volume_format_named(format), sinograms ? CONTENT_SINOGRAMS : CONTENT_VOLUME);
    return record->format && unpack_shape(record->json, &record->shape) && unpack_provenance(record);
}

bool record_load(const Folder *folder, Record *record, Error *error) {
    record_free(record);
    Bytes content;
    if (!folder_read(folder, RECORD_NAME, &content, error)) return false;
    if (!content.data) return true;
    record->json = json_loadb(content.data, (size_t)content.size, 0, NULL);
    free(content.data);
    const json_int_t version = json_integer_value(json_object_get(record->json, "format_version"));
    record->stored = json_deep_copy(record->json);
    if (version == version_for(record->json) && unpack(record)) return true;
    record_free(record);
    if (version > PLAIN_VERSION)
        return FAIL(error, STATUS_USAGE,
                    "%s/" RECORD_NAME " has format version %lld, and this recon cannot read it; use the newer "
                    "recon that wrote it, or set another output.path",
                    folder->path, version);
    return FAIL(error, STATUS_USAGE,
                "%s/" RECORD_NAME " is damaged or is not recon's, so the folder's owner is unknown; remove the "
                "folder, or set another output.path",
                folder->path);
}

/* Takes over `members`, which may be NULL for lack of memory. */
static bool update(json_t *json, json_t *members) {
    const bool ok = json_object_update(json, members) == 0;
    json_decref(members);
    return ok;
}

static bool pack_shape(json_t *json, const VolumeShape *shape) {
    if (shape->slices == 0) return true;
    const double size = shape->voxel_size_um;
    if (shape->binning > 1 && json_object_set_new(json, "binning", json_integer(shape->binning)) != 0) return false;
    return update(json, json_pack("{s:[iii], s:i, s:i, s:o}", "shape", shape->slices, shape->height, shape->width,
                                  "first_row", shape->first_row, "row_step", shape->row_step, "voxel_size_um",
                                  size > 0 ? json_pack("[fff]", size * shape->row_step, size, size) : json_null()));
}

bool record_pack(Record *record, Error *error) {
    json_t *progress = json_pack("{s:b, s:o}", "complete", record->complete, "clipped_voxels",
                                 record->clipped >= 0 ? json_integer(record->clipped) : json_null());
    return (update(record->json, progress) && pack_shape(record->json, &record->shape)) || RECORD_FAIL(error);
}

bool record_has_changed(const Record *record) {
    return !json_equal(record->json, record->stored);
}

bool record_save(const Folder *folder, Record *record, Error *error) {
    if (!record_pack(record, error)) return false;
    if (!record_has_changed(record)) return true;
    json_decref(record->stored);
    record->stored = json_deep_copy(record->json);
    char *text = json_dumps(record->json, JSON_INDENT(2));
    if (!text) return RECORD_FAIL(error);
    const bool ok = folder_put_both(folder, RECORD_NAME, (Bytes){text, (int64_t)strlen(text)}, (Bytes){"\n", 1}, error);
    free(text);
    return ok;
}

void record_free(Record *record) {
    json_decref(record->json);
    json_decref(record->stored);
    json_decref(record->provenance);
    *record = (Record){0};
}

bool record_create(Record *record, const OutputSettings *output, const AutoValues *values, json_t *identity,
                   Error *error) {
    record_free(record);
    const bool has_range = output->type != VOXEL_FLOAT32 && !isnan(values->range[0]);
    json_t *json = record->json =
        json_pack("{s:i, s:i, s:s, s:b}", "format_version", version_for(identity), "header_version",
                  HEADERS_WITH_PROVENANCE, "version", RECON_VERSION, "complete", false);
    bool ok = update(json, json_pack("{s:s, s:s, s:s, s:s}", "content",
                                     output->content == CONTENT_SINOGRAMS ? "sinograms" : "volume", "format",
                                     volume_format(output->format)->name, "type", volume_type_name(output->type),
                                     "units", volume_units_name(output_units(output))));
    ok &= update(json, json_pack("{s:n, s:n, s:n, s:n}", "shape", "first_row", "row_step", "voxel_size_um"));
    ok &= update(json, json_pack("{s:o, s:o, s:o, s:n, s:o}", "center", record_number(values->center), "tilt_deg",
                                 record_number(values->tilt_deg), "range",
                                 has_range ? json_pack("[ff]", values->range[0], values->range[1]) : json_null(),
                                 "clipped_voxels", "tv_weight", record_number(values->tv_weight)));
    ok &= update(json, json_pack("{s:s, s:[], s:[], s:[], s:{s:f}, s:[]}", "backend",
                                 values->backend == BACKEND_CUDA ? "cuda" : "cpu", "devices", "findings", "warnings",
                                 "seconds", "total", 0.0, "processes"));
    if (!isnan(values->field_size))
        ok &= update(json, json_pack("{s:o, s:i}", "solver_weight", record_number(values->solver_weight), "field_size",
                                     (int)values->field_size));
    ok &= update(json, identity);
    return (ok && unpack(record)) || RECORD_FAIL(error);
}

Volume record_volume(const Record *record, const OutputSettings *output, const VolumeShape *shape) {
    return (Volume){.content = output->content,
                    .type = output->type,
                    .shape = *shape,
                    .units = output_units(output),
                    .compressed = output_compression(output) == OUTPUT_COMPRESSION_ZSTD,
                    .range = {record->values.range[0], record->values.range[1]},
                    .provenance = record->provenance};
}

static bool add_measurement(json_t *json, const char *name, double value) {
    return !isfinite(value) || json_object_get(json, name) || json_object_set_new(json, name, json_real(value)) == 0;
}

bool record_add_measurements(Record *record, const ScanSummary *scan, Error *error) {
    return !scan ||
           (add_measurement(record->json, "center_deviation", scan->center_deviation) &&
            add_measurement(record->json, "measured_tilt_deg", scan->tilt_deg)) ||
           RECORD_FAIL(error);
}

bool record_add_residuals(Record *record, const RunReport *report, Error *error) {
    if (!report->residuals || !(report->residuals[report->iterations] > 0)) return true;
    const json_t *earlier = json_object_get(record->json, "residuals");
    const double before = json_number_value(json_object_get(record->json, "squared_data"));
    const double total = before + report->residuals[report->iterations];
    json_t *list = json_array();
    int failures = 0;
    for (int i = 0; i < report->iterations; i++) {
        const double squares =
            before * pow(json_number_value(json_array_get(earlier, (size_t)i)), 2) + report->residuals[i];
        failures += json_array_append_new(list, record_number(sqrt(squares / total))) != 0;
    }
    return (update(record->json, json_pack("{s:o, s:o}", "residuals", list, "squared_data", record_number(total))) &&
            failures == 0) ||
           RECORD_FAIL(error);
}

/* {"devices": [...], "seconds": {...}}, or NULL. */
static json_t *describe_work(const RunReport *report) {
    json_t *work = json_pack("{s:[], s:{}}", "devices", "seconds");
    json_t *devices = json_object_get(work, "devices"), *seconds = json_object_get(work, "seconds");
    int failures = 0;
    for (int i = 0; i < report->device_count; i++)
        failures += json_array_append_new(devices, record_string(report->devices[i])) != 0;
    StageTotal stage;
    for (int i = 0; (stage = timings_total(report->timings, i)).name; i++)
        if (stage.seconds > 0) failures += json_object_set_new(seconds, stage.name, record_number(stage.seconds)) != 0;
    failures += json_object_set_new(seconds, "total", json_real(clock_seconds() - report->started)) != 0;
    if (failures == 0) return work;
    json_decref(work);
    return NULL;
}

bool record_add_process(Record *record, const RunReport *report, Span slices, int written, Error *error) {
    json_t *processes = json_object_get(record->json, "processes"), *work = describe_work(report);
    bool ok = work != NULL;
    if (ok && (written > 0 || json_array_size(processes) == 0)) ok = json_object_update(record->json, work) == 0;
    if (ok && written > 0 && json_array_size(processes) < MAX_LISTED_PROCESSES) {
        json_t *process = json_pack("{s:[ii], s:i}", "slices", slices.first, slices.end, "written", written);
        ok = json_array_append_new(processes, process) == 0 && json_object_update(process, work) == 0;
    }
    json_decref(work);
    return ok || RECORD_FAIL(error);
}
