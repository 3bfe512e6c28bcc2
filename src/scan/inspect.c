/* The file runs as it is, or says which key is still needed. It sets the keys that mend what the examination finds. */
#include "scan/inspect.h"

#include <math.h>
#include <string.h>

#include "base/io.h"
#include "params/comment.h"
#include "params/params.h"
#include "params/quoting.h"
#include "scan/formats/images/series.h"
#include "scan/open.h"
#include "scan/proposals.h"
#include "scan/propose_steps.h"
#include "scan/result.h"
#include "scan/stated_geometry.h"

typedef struct {
    Settings shown, defaults;
    ScanBuilder *builder;
    Proposals proposals;
    Survey survey;
    Error obstacle; /* to the survey; STATUS_OK without one */
} Inspection;

static bool print_key(FILE *stream, const char *lead, const char *key, const char *value, Error *error) {
    char *quoted = params_quote(value, error);
    if (quoted) fprintf(stream, "%s%s = %s\n", lead, key, quoted);
    free(quoted);
    return quoted != NULL;
}

static void print_reasons(FILE *stream, const Proposals *proposals, const Option *option) {
    for (const Proposal *proposal = proposals->list; proposal < proposals->list + proposals->count; proposal++)
        if (proposal->option == option) print_comment(stream, option ? "PROPOSED: " : "WARNING: ", proposal->reason);
}

/* The keys of a section that differ from their defaults. */
static bool print_given_keys(FILE *stream, const char *section, const Inspection *inspection, Error *error) {
    const Settings *settings = &inspection->shown, *defaults = &inspection->defaults;
    const size_t length = strlen(section);
    bool ok = true;
    for (int key = 0; ok && key < params_key_count(); key++) {
        const char *name = params_key_name(key);
        if (strncmp(name, section, length) != 0 || name[length] != '.') continue;
        print_reasons(stream, &inspection->proposals, &OPTIONS[key]);
        char *value = params_key_value(settings, key, error), *usual = params_key_value(defaults, key, error);
        ok = value && usual;
        if (ok && value[0] && strcmp(value, usual) != 0) ok = print_key(stream, "", name + length + 1, value, error);
        free(value);
        free(usual);
    }
    return ok;
}

/* Flats and darks often lie one folder up from a TIFF series. They may belong to another scan, so they are only
 * offered. */
static bool offer_neighbours(FILE *stream, const char *path, Error *error) {
    char folder[MAX_PATH_BYTES];
    if (!path_format(folder, error, "%s", path)) return false;
    const bool is_folder = path_is_folder(path);
    Sorting nearby = {0};
    for (int up = 0; up < (is_folder ? 1 : 2) && !nearby.patterns[FRAMES_FLATS][0]; up++) {
        char *slash = strrchr(folder, '/');
        if (!slash) break;
        *slash = '\0';
        series_suggest_references(folder, &nearby);
    }
    if (!nearby.patterns[FRAMES_FLATS][0]) return true;
    fputs("# These lie nearby; use them if they belong to this scan:\n", stream);
    return print_key(stream, "# ", "flats", nearby.patterns[FRAMES_FLATS], error) &&
           (!nearby.patterns[FRAMES_DARKS][0] ||
            print_key(stream, "# ", "darks", nearby.patterns[FRAMES_DARKS], error));
}

static bool needs_angles(const ScanBuilder *builder) {
    for (int i = 0; i < builder->need_count; i++)
        if (strcmp(builder->needs[i].key, "angles") == 0) return true;
    return false;
}

/* A measured step is still only offered: the views do not show the sense of the turn. */
static void offer_angles(FILE *stream, int views, double step) {
    fputs("# angles = angles.txt\n", stream);
    if (isnan(step) || fabs(step * views - 180) < 1e-6)
        fprintf(stream, "# Or, for even steps over half a turn without its end view (%s):\n",
                isnan(step) ? "a guess: the views do not show their span" : "the last view about mirrors the first");
    else
        fprintf(stream, "# Or, for even steps over the %.0f degrees that the views were measured to span:\n",
                step * (fabs(remainder(step * views, 180)) < 1e-6 ? views : views - 1));
    fprintf(stream, "# angle_step_deg = %.12g\n", isnan(step) ? 180.0 / views : step);
}

static bool print_need(FILE *stream, const ScanBuilder *builder, const Need *need, double step, Error *error) {
    fprintf(stream, "\n# STILL NEEDED: input.%s\n", need->key);
    print_comment(stream, "", need->reason.message);
    if (strcmp(need->key, "angles") == 0) {
        offer_angles(stream, builder->scan->frames[FRAMES_VIEWS].count, step);
        return true;
    }
    const bool values = strcmp(need->key, "values") == 0;
    fprintf(stream, "# %s =%s\n", need->key, values ? " counts" : "");
    return !values || offer_neighbours(stream, builder->input->path, error);
}

static void print_hints(FILE *stream, const char *section, const ScanBuilder *builder) {
    const Scan *scan = builder->scan;
    if (strcmp(section, "input") == 0) {
        propose_time_steps(stream, scan, builder->input);
        fputs("\n# For a quick first look:\n# rows = middle\n", stream);
    } else if (strcmp(section, "geometry") == 0) {
        fputs("# The column of the rotation axis is found from the data unless it is given.\n", stream);
        if (scan->columns) fprintf(stream, "# The middle of the detector is %g.\n", (scan->columns - 1) / 2.0);
        fputs("# center = auto\n# Phase retrieval needs these three, and per_cm units the first:\n", stream);
        const char *keys[] = {"pixel_size_um", "energy_kev", "propagation_distance_mm"};
        const double values[] = {scan->pixel_size_um, scan->energy_kev, scan->propagation_distance_mm};
        for (int i = 0; i < COUNT_OF(keys); i++)
            if (isnan(values[i]))
                fprintf(stream, "# %s =\n", keys[i]);
            else
                fprintf(stream, "# %s = %.9g\n", keys[i], values[i]);
        fputs("# A cone beam needs the keys beam and source_distance_mm, and laminography needs laminography_deg.\n",
              stream);
    } else if (strcmp(section, "correction") == 0) {
        fputs("# rings = stripes\n", stream);
    } else if (strcmp(section, "output") == 0) {
        fputs("# path = {name}_rec\n# format = tiff\n", stream);
    }
}

static void print_verdict(FILE *stream, const Inspection *inspection) {
    const int view_step = inspection->survey.view_step;
    const bool obstructed = inspection->obstacle.status != STATUS_OK;
    if (inspection->builder->need_count)
        fputs("# It will run once the keys marked STILL NEEDED are set.\n", stream);
    else if (!obstructed)
        fputs("# It runs as it is.\n", stream);
    if (obstructed)
        print_comment(stream, "WARNING: the scan cannot be examined, and a run may stop for the same reason: ",
                      inspection->obstacle.message);
    else if (view_step == 0)
        fputs("# To be quick, the views were not examined; --dry-run does that.\n", stream);
    else if (view_step > 1)
        fprintf(stream, "# To be quick, one view in %d was examined; --dry-run examines them all.\n", view_step);
    print_reasons(stream, &inspection->proposals, NULL);
}

static bool print_file(FILE *stream, const Inspection *inspection, Error *error) {
    const ScanBuilder *builder = inspection->builder;
    static const char *const sections[] = {"input",          "geometry", "correction", "phase",
                                           "reconstruction", "denoise",  "output",     "run"};
    print_comment(stream, "recon parameters for ", inspection->shown.input.path);
    for (int i = 0; i < builder->note_count; i++) print_comment(stream, "  ", builder->notes[i]);
    print_verdict(stream, inspection);
    fputs("# `recon --help` lists every key.\n", stream);
    for (int i = 0; i < COUNT_OF(sections); i++) {
        fprintf(stream, "\n[%s]\n", sections[i]);
        if (!print_given_keys(stream, sections[i], inspection, error)) return false;
        for (int need = 0; i == 0 && need < builder->need_count; need++)
            if (!print_need(stream, builder, &builder->needs[need], inspection->survey.step_deg, error)) return false;
        print_hints(stream, sections[i], builder);
    }
    return fflush(stream) == 0 ||
           FAIL(error, STATUS_FAILED, "cannot write the parameter file: %s; check where the output goes", io_failure());
}

/* Takes over the patterns that sort a mixed folder out. False if they name no views. */
static bool adopt_sorting(const Sorting *sorting, InputSettings *input) {
    Location *locations[FRAME_KINDS] = {NULL, &input->flats, &input->darks};
    for (int kind = FRAMES_FLATS; kind < FRAME_KINDS; kind++)
        if (!locations[kind]->none && !locations[kind]->path[0])
            memcpy(locations[kind]->path, sorting->patterns[kind], MAX_PATH_BYTES);
    if (sorting->patterns[FRAMES_VIEWS][0]) memcpy(input->path, sorting->patterns[FRAMES_VIEWS], MAX_PATH_BYTES);
    return sorting->patterns[FRAMES_VIEWS][0];
}

/* Fails only for what no key can mend. The caller destroys the builder either way. */
static bool build_leniently(InputSettings *input, Pool *pool, ScanBuilder **builder, Error *error) {
    for (int attempt = 0; attempt < 2; attempt++) {
        builder_destroy(*builder);
        *builder = builder_create(input, pool, error);
        if (!*builder) return false;
        if (scan_build(*builder, error)) return true;
        if (!(*builder)->sorting.mixed) break;
        if (attempt == 0 && adopt_sorting(&(*builder)->sorting, input)) continue;
        builder_need(*builder, "path", error);
        break;
    }
    return (*builder)->need_count > 0 && (*builder)->scan->rows == 0;
}

/* In a smaller scan, backprojection takes too little of a run to be worth approximating. */
static void propose_fast_backprojection(Inspection *inspection) {
    enum { LEAST_SIDE = 1000 };
    const Scan *scan = inspection->builder->scan;
    Settings adopted = inspection->shown;
    scan_adopt_origin(scan, &adopted);
    const Settings *settings = &adopted;
    const ReconstructionSettings *reconstruction = &settings->reconstruction;
    const bool applies = reconstruction->method == METHOD_FBP &&
                         reconstruction->interpolation == INTERPOLATION_LINEAR &&
                         settings->geometry.beam == BEAM_PARALLEL && settings->geometry.laminography_deg == 0 &&
                         scan->values != VALUES_VOLUME && settings->output.content != CONTENT_SINOGRAMS;
    if (applies && reconstruction->backprojection == BACKPROJECTION_DIRECT &&
        min_int(scan->frames[FRAMES_VIEWS].count, scan->columns / settings->input.binning) >= LEAST_SIDE)
        propose(&inspection->proposals, "reconstruction.backprojection = fast",
                "at this size two levels are quicker than the direct sum, and nearly as accurate");
}

/* The flip comes first, since the views are examined as the run will see them. A scan that lacks more than its angles
 * may hold anything, so only its step is measured. */
static void propose_keys(Inspection *inspection, Pool *pool, Surveyor *survey_scan) {
    const ScanBuilder *builder = inspection->builder;
    Survey *survey = &inspection->survey;
    *survey = (Survey){.lacks_angles = needs_angles(builder), .step_deg = NAN, .view_step = 1};
    const bool understood = builder->need_count == (survey->lacks_angles ? 1 : 0);
    if (!understood && !survey->lacks_angles) return;
    scan_report_ignored_geometry(builder->scan, &inspection->shown);
    propose_remedies(&inspection->proposals);
    scan_choose_flip(builder->scan, inspection->shown.input.flip);
    Settings examined = inspection->shown;
    scan_adopt_origin(builder->scan, &examined);
    examined.input.checks = examined.input.checks && understood;
    Error error;
    if (!survey_scan(&examined, builder->scan, pool, survey, &error) && understood) inspection->obstacle = error;
    propose_remedies(&inspection->proposals);
}

bool scan_inspect(const Settings *settings, Pool *pool, Surveyor *survey_scan, FILE *stream, Error *error) {
    Inspection *inspection = allocate(1, sizeof *inspection, error);
    if (!inspection) return false;
    inspection->shown = *settings;
    inspection->proposals.settings = &inspection->shown;
    params_defaults(&inspection->defaults);
    /* The default output is named after the scan and lies in the working directory of the run. */
    memcpy(inspection->defaults.output.path, settings->output.path, sizeof settings->output.path);
    bool ok = build_leniently(&inspection->shown.input, pool, &inspection->builder, error);
    if (ok) propose_keys(inspection, pool, survey_scan);
    if (ok) propose_fast_backprojection(inspection);
    ok = ok && print_file(stream, inspection, error);
    builder_destroy(inspection->builder);
    free(inspection);
    return ok;
}
