/* What the command line carries. The first byte picks a key; the rest is its value, its sweep, and a shard. */
#include "base/text.h"
#include "cli/shard.h"
#include "cli/sweep.h"
#include "params/params.h"
#include "params/values.h"
#include "text_input.h"

static void try_value(int key, const char *text) {
    static Settings settings;
    Error error;
    if (!value_parse(&OPTIONS[key], text, NULL, &settings, &error)) {
        require_message(&error, STATUS_USAGE);
        return;
    }
    if (!*text) return; /* stands for the default, which the loader supplies */
    char *first = params_key_value(&settings, key, &error);
    require(value_parse(&OPTIONS[key], first, NULL, &settings, &error), error.message);
    char *second = params_key_value(&settings, key, &error);
    require(strcmp(first, second) == 0, "the canonical text reads back to itself");
    free(first);
    free(second);
}

static void try_sweep(int key, const char *text) {
    Sweep sweep;
    Heap heap = {0};
    Error error;
    char *assignment = text_printf(&error, "%s=%s", OPTIONS[key].name, text);
    const bool parsed = sweep_parse((const char *[]){assignment}, 1, &sweep, &heap, &error);
    require(parsed ? sweep.count >= 1 : error.status == STATUS_USAGE, "a sweep has values, or is refused");
    for (int i = 0; i < sweep.count; i++) {
        require(!strpbrk(sweep.trials[i].name, "/ :*"), "a trial's name is safe");
        require(i == 0 || strcmp(sweep.trials[i].name, sweep.trials[i - 1].name) != 0, "names differ");
    }
    heap_free(&heap);
    free(assignment);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Error error;
    Shard shard;
    char *text = strndup((const char *)data + 1, size - 1);
    try_value(data[0] % OPTION_COUNT, text);
    try_sweep(data[0] % OPTION_COUNT, text);
    require(!shard_parse(text, &shard, &error) || (shard.index >= 0 && shard.index < shard.count), "the part exists");
    free(text);
    return 0;
}
