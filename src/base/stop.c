#include "base/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int received;

static void note_signal(int number) {
    atomic_store(&received, number);
}

void stop_install_handlers(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_handler = SIG_IGN;
    sigaction(SIGXFSZ, &action, NULL);
    sigaction(SIGPIPE, &action, NULL);
}

int stop_signal(void) {
    return atomic_load(&received);
}

bool keep_running(Error *error) {
    const int number = stop_signal();
    if (number == 0) return true;
    return FAIL(error, STATUS_STOPPED, "stopped by %s; the same command resumes the run",
                number == SIGINT ? "SIGINT" : "SIGTERM");
}
