/* Parameter files. Whatever is accepted must come back unchanged from the recon.ini made of it. */
#include "params/params.h"
#include "text_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Settings settings;
    Error error;
    if (!params_load(as_file(data, size), NULL, 0, &settings, &error)) {
        require_message(&error, STATUS_USAGE);
        return 0;
    }
    char *first = params_format(&settings, &error);
    require(params_load(as_file(first, strlen(first)), NULL, 0, &settings, &error), error.message);
    char *second = params_format(&settings, &error);
    require(strcmp(first, second) == 0, "recon.ini reads back to itself");
    free(first);
    free(second);
    return 0;
}
