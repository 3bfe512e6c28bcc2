/* The lists of --scans. */
#include "cli/scan_list.h"
#include "params/options.h"
#include "text_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ScanList list;
    Heap heap = {0};
    Error error;
    const bool read = scan_list_read(as_file(data, size), &list, &heap, &error);
    if (!read) require_message(&error, STATUS_USAGE);
    for (int i = 0; read && i < list.count; i++) {
        const char *value = NULL;
        require(list.lines[i].count >= 1 && list.lines[i].count <= OPTION_COUNT, "a line sets each key at most once");
        for (int k = 0; k < list.lines[i].count; k++)
            require(option_of_assignment(list.lines[i].assignments[k], &value, &error) != NULL,
                    "a line holds known keys");
    }
    heap_free(&heap);
    return 0;
}
