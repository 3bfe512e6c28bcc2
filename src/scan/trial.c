#include "scan/trial.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scan/stack/input_file.h"

/* Limits on one step. Only CPU time shows a loop. A child that just waits for slow storage shows nothing about the
 * file, and is given up. */
enum { LOOPING_CPU_SECONDS = 10, WAITING_SECONDS = 120 };

typedef struct {
    void (*work)(const InputSettings *input);
    InputSettings input;
} Request;

typedef struct {
    int ended_by; /* a signal; 0 if the work returned, or could not be started; -1 if the library called exit() */
    char path[MAX_PATH_BYTES];
} Outcome;

static int channel = -1; /* to the process that forks the children */
static pid_t process;
static Outcome *own_outcome; /* shared by that process and its child; NULL in recon itself */

void trial_step(const char *path) {
    if (!own_outcome) return;
    snprintf(own_outcome->path, sizeof own_outcome->path, "%s", path);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = LOOPING_CPU_SECONDS}, NULL);
    alarm(WAITING_SECONDS);
}

static void try_in_child(const Request *request) {
    own_outcome->ended_by = -1;
    const pid_t child = fork();
    if (child == 0) {
        trial_step(request->input.path);
        request->work(&request->input);
        own_outcome->ended_by = 0;
        _exit(0);
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (child < 0 || WIFSIGNALED(status)) own_outcome->ended_by = WTERMSIG(status);
}

/* Until recon closes its end, or dies. */
static _Noreturn void serve(int from) {
    static Request request;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    prctl(PR_SET_DUMPABLE, 0); /* no core file */
    own_outcome = mmap(NULL, sizeof *own_outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (own_outcome != MAP_FAILED && recv(from, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        try_in_child(&request);
        send(from, own_outcome, sizeof *own_outcome, MSG_NOSIGNAL);
    }
    _exit(0);
}

void trial_process_start(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
    process = fork();
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0) serve(ends[1]);
    channel = ends[0];
}

void trial_process_stop(void) {
    if (channel < 0) return;
    close(channel);
    channel = -1;
    if (process > 0) waitpid(process, NULL, 0);
}

bool trial_run(void (*work)(const InputSettings *input), const InputSettings *input, Error *error) {
    static Request request;
    Outcome outcome;
    request.work = work;
    request.input = *input;
    if (send(channel, &request, sizeof request, MSG_NOSIGNAL) != sizeof request ||
        recv(channel, &outcome, sizeof outcome, MSG_WAITALL) != sizeof outcome) {
        trial_process_stop();
        return true;
    }
    return outcome.ended_by == 0 || outcome.ended_by == SIGALRM ||
           FAIL(error, STATUS_INPUT, "%s is damaged: the HDF5 library %s on it" DAMAGE_REMEDY, outcome.path,
                outcome.ended_by == SIGPROF || outcome.ended_by == SIGXCPU ? "hangs" : "crashes");
}
