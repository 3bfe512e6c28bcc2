/* Two simulated cards: the CPU's stages behind a device that can be small, slow, or break. */
#pragma once

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "pipeline/devices.h"

enum { CARDS = 2 };

typedef struct {
    Device *device;
    int64_t claimed_free, really_free, used;
    int waits_for; /* it stands still until card 1 has made more slices than this, however the threads are scheduled */
    atomic_int calls_until_fault, slices_made;
} Card;

static Card cards[CARDS];
static Backend simulated;
static atomic_int downloads_under_way;

static Card *card_of(const Device *device) {
    return &cards[device != cards[0].device];
}

static bool still_works(const Device *device, Error *error) {
    return atomic_fetch_sub(&card_of(device)->calls_until_fault, 1) != 1 ||
           FAIL(error, STATUS_FAILED, "the card fell off the bus");
}

static int64_t free_bytes(Device *device) {
    return card_of(device)->claimed_free;
}

static void *allocate_on_card(Device *device, int64_t bytes, Error *error) {
    Card *card = card_of(device);
    if (card->used + bytes > card->really_free) {
        error_set(error, STATUS_FAILED, "out of memory");
        return NULL;
    }
    card->used += bytes;
    return cpu_backend()->allocate(device, bytes, error);
}

static void release_on_card(Device *device, void *memory, int64_t bytes) {
    card_of(device)->used -= bytes;
    cpu_backend()->release(device, memory, bytes);
}

static void pin(Device *device, void *memory, int64_t bytes) {
    (void)device, (void)memory, (void)bytes;
}

static void unpin(Device *device, void *memory) {
    (void)device, (void)memory;
}

static bool upload(Device *device, const Copy *copy, Error *error) {
    return still_works(device, error) && cpu_backend()->upload(device, copy, error);
}

/* A download spoils its target at once, and fills it only when awaited. */
static _Thread_local Copy downloads[3];
static _Thread_local int download_count;

static bool download(Device *device, void *to, const void *from, int64_t bytes, Error *error) {
    if (download_count == COUNT_OF(downloads)) return FAIL(error, STATUS_FAILED, "a download was never awaited");
    if (!still_works(device, error)) return false;
    memset(to, 0xff, (size_t)bytes);
    downloads[download_count++] = (Copy){.to = to, .from = from, .bytes = bytes};
    downloads_under_way++;
    return true;
}

static bool await_downloads(Device *device, Error *error) {
    for (const Copy *copy = downloads; copy < downloads + download_count; copy++)
        memcpy(copy->to, copy->from, (size_t)copy->bytes);
    downloads_under_way -= download_count;
    download_count = 0;
    return still_works(device, error);
}

static bool wait_for_fence(Device *device, int fence, Error *error) {
    (void)fence;
    return still_works(device, error);
}

static bool backproject(Device *device, const BackprojectJob *job, Error *error) {
    Card *card = card_of(device);
    for (int naps = 0; card->waits_for && cards[1].slices_made <= card->waits_for && naps < 20000; naps++) usleep(500);
    card->slices_made += span_length(job->slices);
    return still_works(device, error) && cpu_backend()->backproject(device, job, error);
}

/* `devices` has two workers on the CPU. */
static void simulate_cards(Devices *devices) {
    simulated = *cpu_backend();
    simulated.on_host = false;
    simulated.free_bytes = free_bytes;
    simulated.allocate = allocate_on_card;
    simulated.release = release_on_card;
    simulated.pin = pin;
    simulated.unpin = unpin;
    simulated.upload = upload;
    simulated.download = download;
    simulated.await_downloads = await_downloads;
    simulated.wait = wait_for_fence;
    simulated.backproject = backproject;
    devices->backend = &simulated;
    for (int i = 0; i < CARDS; i++) {
        cards[i] = (Card){.device = devices->list[i].device, .claimed_free = 1 << 30, .really_free = 1 << 30};
        cards[i].device->backend = &simulated;
    }
}
