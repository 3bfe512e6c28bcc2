#include "run/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/sizes.h"

/* The rest of the first line that holds `key`. */
static bool find_line(const char *path, const char *key, char *rest, size_t size) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    char line[MAX_PATH_BYTES];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file)) found = strstr(line, key);
    fclose(file);
    if (found) snprintf(rest, size, "%.*s", (int)strcspn(found + strlen(key), "\n"), found + strlen(key));
    return found != NULL;
}

/* A file holds a limit, a quota and its period, or a word or a negative number for none. */
static double read_limit(const char *folder, const char *name) {
    char path[2 * MAX_PATH_BYTES], text[64], *end;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path ||
        !find_line(path, "", text, sizeof text))
        return INFINITY;
    const double limit = strtod(text, &end), period = strtod(end, NULL);
    return limit > 0 ? limit / fmax(period, 1) : INFINITY;
}

/* The tightest limit from this process's cgroup up to the root. */
static double cgroup_limit(const char *controller_key, const char *mount, const char *name) {
    char group[MAX_PATH_BYTES] = "", folder[MAX_PATH_BYTES + 64];
    find_line("/proc/self/cgroup", controller_key, group, sizeof group);
    for (double limit = INFINITY;;) {
        snprintf(folder, sizeof folder, "%s%s", mount, group);
        limit = fmin(limit, read_limit(folder, name));
        char *slash = strrchr(group, '/');
        if (!slash) return limit;
        *slash = '\0';
    }
}

static double positive_variable(const char *name) {
    const char *text = getenv(name);
    const double value = text ? strtod(text, NULL) : 0;
    return value >= 1 ? value : INFINITY;
}

/* Ranks that are bound to their own cores already have no more than their share. */
int machine_threads(int ranks) {
    double on_node = fmax((double)sysconf(_SC_NPROCESSORS_ONLN), 1), allowed = on_node;
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0) allowed = CPU_COUNT(&mask);
    on_node = fmin(on_node, ceil(cgroup_limit("0::", "/sys/fs/cgroup", "cpu.max")));
    on_node = fmin(on_node, ceil(read_limit("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us") /
                                 fmin(read_limit("/sys/fs/cgroup/cpu", "cpu.cfs_period_us"), 1e6)));
    on_node = fmin(on_node, positive_variable("SLURM_CPUS_ON_NODE"));
    return max_int((int)fmin(allowed, on_node / ranks), 1);
}

int64_t machine_memory(int ranks) {
    char text[64];
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (find_line("/proc/meminfo", "MemAvailable:", text, sizeof text)) bytes = 1024 * strtod(text, NULL);
    bytes = fmin(bytes, cgroup_limit("0::", "/sys/fs/cgroup", "memory.max"));
    bytes = fmin(bytes, cgroup_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"));
    return (int64_t)(0.7 * bytes / ranks);
}

/* The sum of the counts in a list such as "cpu=4,gres/gpu:a100=2" or "volta:1,2", over the items that hold `word`. An
 * item that ends in no count stands for one. */
static int count_in_list(const char *list, const char *word) {
    char copy[MAX_PATH_BYTES], *rest = NULL;
    snprintf(copy, sizeof copy, "%s", list ? list : "");
    int64_t total = 0;
    for (const char *item = strtok_r(copy, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        if (!strstr(item, word)) continue;
        const char *last = item + strlen(item);
        while (last > item && !strchr(":=", last[-1])) last--;
        Error ignored;
        int count = 0;
        total += number_parse_int(last, &count, &ignored) ? max_int(count, 0) : 1;
    }
    return (int)min_int64(total, INT_MAX);
}

int machine_gpus_per_task(void) {
    const int count = count_in_list(getenv("SLURM_GPUS_PER_TASK"), "");
    return count ? count : count_in_list(getenv("SLURM_TRES_PER_TASK"), "gpu");
}
