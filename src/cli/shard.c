#include "cli/shard.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/sizes.h"
#include "base/text.h"

typedef struct {
    const char *index, *count, *local_index, *local_count;
} Launcher;

/* MPI comes first: inside sbatch, every MPICH rank inherits SLURM_PROCID=0. Slurm goes by the step's count, since
 * a batch script without srun is one process whatever SLURM_NTASKS says. */
static const Launcher LAUNCHERS[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, NULL},
};

static bool read_variable(const char *name, int *value, Error *error) {
    const char *text = getenv(name);
    if (text && number_parse_int(text, value, error) && *value >= 0) return true;
    return FAIL(error, STATUS_USAGE, "%s is %s; give --shard I/N instead", name, text ? "not a count" : "not set");
}

static int variable_or(const char *name, int fallback) {
    int value = 0;
    Error ignored;
    return name && read_variable(name, &value, &ignored) ? value : fallback;
}

/* From a list such as "2(x3),1": three nodes with two tasks each, then one with one. 0 if it does not say. */
static int tasks_on_node(const char *list, long node) {
    for (char *end = NULL; list && node >= 0; list = *end == ',' ? end + 1 : NULL) {
        const long tasks = strtol(list, &end, 10);
        const long nodes = strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
        if (tasks < 1 || tasks > INT_MAX || nodes < 1) return 0;
        if (node < nodes) return (int)tasks;
        node -= nodes;
        end += *end == ')';
    }
    return 0;
}

/* Ranks whose number on this node is unknown each take the node for their own. */
static void find_local_ranks(const Launcher *launcher, Shard *shard) {
    int index = variable_or(launcher->local_index, -1), count = variable_or(launcher->local_count, 0);
    /* srun --mpi=pmi2 sets PMI_RANK too, but only Slurm's own local numbers. */
    if (index < 0 && variable_or("SLURM_PROCID", -1) == shard->index &&
        variable_or("SLURM_STEP_NUM_TASKS", -1) == shard->count) {
        index = variable_or("SLURM_LOCALID", -1);
        count = tasks_on_node(getenv("SLURM_STEP_TASKS_PER_NODE"), variable_or("SLURM_NODEID", 0));
    }
    if (index < 0 || index >= count || count > shard->count) return;
    shard->local_index = index;
    shard->local_count = count;
}

static bool from_launcher(Shard *shard, Error *error) {
    for (const Launcher *launcher = LAUNCHERS; launcher < LAUNCHERS + COUNT_OF(LAUNCHERS); launcher++) {
        if (!getenv(launcher->count)) continue;
        if (!read_variable(launcher->index, &shard->index, error) ||
            !read_variable(launcher->count, &shard->count, error))
            return false;
        find_local_ranks(launcher, shard);
        return true;
    }
    if (getenv("SLURM_ARRAY_TASK_ID"))
        return FAIL(error, STATUS_USAGE,
                    "neither srun nor mpirun started this process; in a job array, use --shard array");
    if (getenv("SLURM_JOB_ID") || getenv("SLURM_NTASKS"))
        return FAIL(error, STATUS_USAGE,
                    "a batch script is one process, however many tasks its job has; put srun before recon");
    return FAIL(error, STATUS_USAGE, "neither srun nor mpirun started this process; use one of them, or --shard I/N");
}

static bool from_array(Shard *shard, Error *error) {
    if (!getenv("SLURM_ARRAY_TASK_ID"))
        return FAIL(error, STATUS_USAGE,
                    "this is no Slurm array task; submit with sbatch --array=0-7, or use --shard I/N");
    int task = 0, least = 0;
    if (!read_variable("SLURM_ARRAY_TASK_ID", &task, error) || !read_variable("SLURM_ARRAY_TASK_MIN", &least, error) ||
        !read_variable("SLURM_ARRAY_TASK_COUNT", &shard->count, error))
        return false;
    const int step = max_int(variable_or("SLURM_ARRAY_TASK_STEP", 1), 1);
    const int64_t last = least + (int64_t)(shard->count - 1) * step;
    const int most = variable_or("SLURM_ARRAY_TASK_MAX", -1);
    if ((most >= 0 && most != last) || task < least || task > last || (task - least) % step != 0)
        return FAIL(error, STATUS_USAGE,
                    "the array's task numbers are not evenly spaced, so they do not number its parts; submit a range "
                    "such as --array=0-7, or use --shard $SLURM_ARRAY_TASK_ID/N");
    shard->index = (task - least) / step;
    return true;
}

static bool from_fraction(const char *text, Shard *shard, Error *error) {
    char index[32];
    const char *slash = strchr(text, '/');
    return (slash && snprintf(index, sizeof index, "%.*s", (int)(slash - text), text) < (int)sizeof index &&
            number_parse_int(index, &shard->index, error) && number_parse_int(slash + 1, &shard->count, error)) ||
           FAIL(error, STATUS_USAGE, "it takes I/N, such as 0/4, or auto, or array");
}

bool shard_parse(const char *text, Shard *shard, Error *error) {
    *shard = (Shard){.given = true, .count = 1, .local_count = 1};
    bool valid = text_same_word(text, "auto")    ? from_launcher(shard, error)
                 : text_same_word(text, "array") ? from_array(shard, error)
                                                 : from_fraction(text, shard, error);
    if (valid && (shard->index < 0 || shard->index >= shard->count))
        valid = FAIL(error, STATUS_USAGE, "there is no part %d of %d; parts count from 0 to N - 1", shard->index,
                     shard->count);
    if (!valid) error_prefix(error, "--shard %s", text_excerpt(text).text);
    return valid;
}
