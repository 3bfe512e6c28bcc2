/* recon: tomographic reconstruction. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/io.h"
#include "base/stop.h"
#include "cli/arguments.h"
#include "pipeline/devices.h"
#include "run/batch.h"
#include "scan/trial.h"

/* A file opened later would take the number of a closed standard stream, and receive its messages. The stand-in is
 * read-only, so writing to it fails as it did before. */
static void occupy_closed_streams(void) {
    int file = 0;
    while (file >= 0 && file <= STDERR_FILENO) file = open("/dev/null", O_RDONLY);
    if (file >= 0) close(file);
}

static Status report(const Error *error) {
    log_error(error);
    return error->status;
}

static Status obey(const Command *command) {
    log_set_level(command->level);
    if (command->action == ACTION_HELP) arguments_print_help(stdout);
    if (command->action == ACTION_VERSION) printf("recon %s\n", RECON_VERSION);
    if (command->action == ACTION_HELP || command->action == ACTION_VERSION) return STATUS_OK;
    trial_process_start();
    const Status status = batch_run(command);
    trial_process_stop();
    return status;
}

int main(int argc, char **argv) {
    occupy_closed_streams();
    stop_install_handlers();
    devices_prepare_environment();
    Error error;
    Command command;
    Status status = command_parse(argc, argv, &command, &error) ? obey(&command) : report(&error);
    command_free(&command);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_OK) {
        error_set(&error, STATUS_FAILED, "cannot write to standard output: %s", io_failure());
        status = report(&error);
    }
    /* Dying by the signal tells the shell or the scheduler what happened. */
    if (stop_signal()) {
        signal(stop_signal(), SIG_DFL);
        raise(stop_signal());
    }
    return (int)status;
}
