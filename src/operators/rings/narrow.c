#include "operators/rings/narrow.h"

#include "backend/arena.h"

NarrowJob narrow_reserve(int batch, int lines, int columns, int width, Arena *arena) {
    NarrowJob job = {.extent = {.lines = lines, .columns = columns}, .width = width};
    job.levels = arena_planes(arena, batch, lines, columns);
    job.smooth = arena_planes(arena, batch, lines, columns);
    job.narrow = arena_planes(arena, batch, lines, columns);
    return job;
}

bool narrow_find(const NarrowJob *reserved, Device *device, Span rows, Error *error) {
    NarrowJob job = *reserved;
    job.extent.planes = rows;
    return apply_smooth_levels(device, &job, error) && apply_narrow_part(device, &job, error);
}
