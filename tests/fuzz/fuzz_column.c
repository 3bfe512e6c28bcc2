/* Text columns, with the decoding and the numbers beneath them. */
#include <math.h>

#include "base/column.h"
#include "text_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Column column;
    Error error;
    if (!column_read(as_file(data, size), &column, &error)) {
        require_message(&error, STATUS_INPUT);
        return 0;
    }
    require(column.count >= 1, "a column has numbers");
    for (int i = 0; i < column.count; i++) require(isfinite(column.values[i]), "every number is finite");
    free(column.values);
    return 0;
}
