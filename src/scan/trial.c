#include "scan/trial.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scan/stack/input_file.h"

/* Limits on one step. Only CPU time shows a loop. A child that just waits, for slow storage or for a lock that another
 * thread held at the fork, shows nothing about the file, and is given up. */
enum { LOOPING_CPU_SECONDS = 10, WAITING_SECONDS = 120 };

/* In memory that parent and child share. */
typedef struct {
    bool survived;
    char path[MAX_PATH_BYTES];
} Outcome;

static Outcome *own_outcome; /* NULL in the parent */

void trial_step(const char *path) {
    if (!own_outcome) return;
    snprintf(own_outcome->path, sizeof own_outcome->path, "%s", path);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = LOOPING_CPU_SECONDS}, NULL);
    alarm(WAITING_SECONDS);
}

static _Noreturn void be_child(void (*work)(const void *context), const void *context, const char *path,
                               Outcome *outcome) {
    own_outcome = outcome;
    close(STDERR_FILENO);
    prctl(PR_SET_DUMPABLE, 0); /* no core file */
    trial_step(path);
    work(context);
    outcome->survived = true;
    _exit(0);
}

bool trial_run(void (*work)(const void *context), const void *context, const char *path, Error *error) {
    Outcome *outcome = mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED) return true;
    const pid_t child = fork();
    if (child == 0) be_child(work, context, path, outcome);
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    const int ended_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const bool ok = child < 0 || outcome->survived || ended_by == SIGALRM ||
                    FAIL(error, STATUS_INPUT, "%s is damaged: the HDF5 library %s on it" DAMAGE_REMEDY, outcome->path,
                         ended_by == SIGPROF || ended_by == SIGXCPU ? "hangs" : "crashes");
    munmap(outcome, sizeof *outcome);
    return ok;
}
