/* The .info and .xml files of an ESRF scan. Each input is read as both. */
#include <math.h>

#include "scan/formats/esrf/description.h"
#include "text_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = as_file(data, size);
    for (int xml = 0; xml < 2; xml++) {
        EsrfDescription description = {0};
        Error error = {0};
        if (!(xml ? esrf_read_xml : esrf_read_info)(path, &description, &error)) {
            require_message(&error, STATUS_INPUT);
            require(strstr(error.message, path), "a refusal names the file");
        }
        for (int field = 0; field < ESRF_FIELDS; field++) {
            const double value = description.values[field];
            require(isfinite(value) && (value >= 0 || field == ESRF_RANGE_DEG), "only the range is negative");
            require(field >= ESRF_RANGE_DEG || (value == floor(value) && value <= MAX_FRAMES), "counts are counts");
        }
    }
    return 0;
}
