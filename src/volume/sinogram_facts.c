#include "volume/sinogram_facts.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Without the digits that come only from the way through radians. */
static bool put_angles(const Folder *folder, const SinogramFacts *facts, Error *error) {
    TextBuilder builder;
    if (!text_begin(&builder, error)) return false;
    for (int view = 0; view < facts->views; view++) {
        char text[32];
        for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
            snprintf(text, sizeof text, "%.*g", digits, facts->angles[view] / (M_PI / 180));
            if (strtod(text, NULL) * (M_PI / 180) == facts->angles[view]) break;
        }
        fprintf(builder.stream, "%s\n", text);
    }
    char *angles = text_finish(&builder, error);
    const bool ok = angles && folder_put(folder, ANGLES_NAME, (Bytes){angles, (int64_t)builder.length}, error);
    free(angles);
    return ok;
}

bool sinogram_facts_save(const Folder *folder, Record *record, const SinogramFacts *facts, Error *error) {
    if (!facts) return true;
    json_t *member = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "center", record_number(facts->center), "pixel_size_um",
        record_number(facts->pixel_size_um), "energy_kev", record_number(facts->energy_kev), "propagation_distance_mm",
        record_number(facts->propagation_distance_mm), "source_distance_mm", record_number(facts->source_distance_mm),
        "center_row", record_number(facts->center_row), "laminography_deg", record_number(facts->laminography_deg),
        "opaque_level", record_number(facts->opaque_level), "angles_rad", record_numbers(facts->angles, facts->views),
        "shifts", record_numbers(facts->shifts, facts->views));
    return (json_object_set_new(record->json, "sinograms", member) == 0 || RECORD_FAIL(error)) &&
           (folder_has(folder, ANGLES_NAME) || put_angles(folder, facts, error));
}
