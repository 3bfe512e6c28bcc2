#include "pipeline/crew.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"

static void add_note(Crew *crew, const char *what, const Error *cause) {
    if (crew->note_count < MAX_CREW_NOTES)
        snprintf(crew->notes[crew->note_count++], sizeof crew->notes[0], "%s: %.900s", what, cause->message);
}

static bool add_member(Crew *crew, int number, int sharers, Error *error) {
    Device *device = crew->backend->open(number, error);
    if (!device) return false;
    Member *member = &crew->members[crew->count++];
    member->device = device;
    member->sharers = sharers;
    member->memory = (Arena){.device = device};
    member->staging = (Arena){.device = device, .staging = true};
    return true;
}

/* Ranks on a node take the cards in turn; with more ranks than cards, several share each. */
static bool open_cards(Crew *crew, DeviceList cards, Error *error) {
    const CrewRequest *request = &crew->request;
    const int groups = max_int(min_int(request->local_count, cards.count), 1),
              ranks_per_card = divide_up(request->local_count, groups);
    for (int i = request->local_index % groups; i < cards.count; i += groups) {
        int repeats = 0;
        for (int j = 0; j < cards.count; j++) repeats += cards.numbers[j] == cards.numbers[i];
        if (!add_member(crew, cards.numbers[i], repeats * ranks_per_card, error))
            add_note(crew, "a card is left out", error);
    }
    if (crew->count == 0) crew->note_count = 0;
    return crew->count > 0;
}

static bool start_cuda(Crew *crew, Error *error) {
    crew->backend = cuda_backend();
    if (!crew->backend) return FAIL(error, STATUS_FAILED, "this recon was built without CUDA");
    int visible;
    if (!crew->backend->count(&visible, error)) return false;
    DeviceList cards = crew->request.devices;
    for (int i = 0; i < cards.count; i++)
        if (cards.numbers[i] >= visible)
            return FAIL(error, STATUS_USAGE,
                        "run.devices names GPU %d, but only 0 to %d are visible; check it and CUDA_VISIBLE_DEVICES",
                        cards.numbers[i], visible - 1);
    if (cards.count == 0)
        for (; cards.count < min_int(visible, MAX_WORKERS); cards.count++) cards.numbers[cards.count] = cards.count;
    return open_cards(crew, cards, error);
}

static bool start_cpu(Crew *crew, int workers, Error *error) {
    crew->backend = cpu_backend();
    for (int i = 0; i < workers; i++)
        if (!add_member(crew, 0, 1, error)) return false;
    return true;
}

static bool start_backend(Crew *crew, Error *error) {
    const CrewRequest *request = &crew->request;
    if (request->backend == BACKEND_CPU) return start_cpu(crew, max_int(request->devices.count, 1), error);
    if (start_cuda(crew, error)) return true;
    if (error->status == STATUS_USAGE) return false;
    if (request->backend == BACKEND_CUDA) {
        const Error cause = *error;
        return FAIL(error, STATUS_FAILED, "run.backend = cuda, but %s; run on a GPU node, or set run.backend = cpu",
                    cause.message);
    }
    add_note(crew, "running on the CPU, which is much slower than a GPU", error);
    return start_cpu(crew, 1, error);
}

static void *start(void *argument) {
    Crew *crew = argument;
    crew->started = start_backend(crew, &crew->error);
    return NULL;
}

static void *close_devices(void *argument) {
    Crew *crew = argument;
    for (int i = 0; i < crew->count; i++) {
        arena_free(&crew->members[i].staging);
        arena_free(&crew->members[i].memory);
        crew->backend->close(crew->members[i].device);
    }
    crew->count = 0;
    return NULL;
}

static void start_helper(Crew *crew, void *(*job)(void *crew)) {
    crew->has_helper = pthread_create(&crew->helper, NULL, job, crew) == 0;
    if (!crew->has_helper) job(crew);
}

static void join_helper(Crew *crew) {
    if (crew->has_helper) pthread_join(crew->helper, NULL);
    crew->has_helper = false;
}

/* A worker has one stream of kernels. Each of the eight queues that CUDA would make for them costs about 8 ms at the
 * start and 5 ms at the exit. */
void crew_prepare_environment(void) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

static bool same_request(const CrewRequest *a, const CrewRequest *b) {
    return a->backend == b->backend && a->devices.count == b->devices.count &&
           memcmp(a->devices.numbers, b->devices.numbers, (size_t)a->devices.count * sizeof(int)) == 0;
}

void crew_ask(Crew *crew, const CrewRequest *request) {
    if (crew->asked && same_request(&crew->request, request)) return;
    crew_dismiss(crew);
    crew->request = *request;
    crew->asked = true;
    start_helper(crew, start);
}

bool crew_wait(Crew *crew, Error *error) {
    join_helper(crew);
    for (int i = 0; i < crew->note_count; i++) log_warning("%s", crew->notes[i]);
    if (!crew->started) *error = crew->error;
    return crew->started;
}

BackendKind crew_kind(const Crew *crew) {
    return crew->backend->on_host ? BACKEND_CPU : BACKEND_CUDA;
}

void crew_begin_dismissal(Crew *crew) {
    join_helper(crew);
    crew->asked = false;
    start_helper(crew, close_devices);
}

void crew_dismiss(Crew *crew) {
    join_helper(crew);
    close_devices(crew);
    crew->note_count = 0;
    crew->asked = crew->started = false;
}
