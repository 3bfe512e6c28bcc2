/* The inner loops of backproject.c, for each_vector_width.h. */

TARGET static void KERNEL(TileSums sums, const ViewBatch *group) {
    typedef float Vector __attribute__((vector_size(VECTOR_FLOATS * sizeof(float)), may_alias));
    enum { PARTS = LANES / VECTOR_FLOATS, PIXELS = 8 / PARTS }; /* eight vectors of sums stay in registers */
    const bool joseph = group->weights == WEIGHTS_JOSEPH;
    for (int y = 0; y < TILE; y++) {
        _Alignas(64) int offsets[GROUP_VIEWS][TILE];
        _Alignas(64) float fractions[GROUP_VIEWS][TILE], lower_weights[GROUP_VIEWS][TILE];
        for (int view = 0; view < group->count; view++) {
            const TileRay ray = group->rays[view];
            const float start = ray.corner + (float)y * ray.dy, blend = group->weights == WEIGHTS_NEAREST ? 0.F : 1.F;
            for (int x = 0; x < TILE; x++) {
                const float position = start + (float)x * ray.dx;
                const int bin = (int)position;
                offsets[view][x] = bin * (int)(LANES * sizeof(float));
                fractions[view][x] = (position - (float)bin) * blend;
            }
            const float narrowing = 1 / max_float(fabsf(ray.dx), fabsf(ray.dy));
            for (int x = 0; joseph && x < TILE; x++) {
                lower_weights[view][x] = max_float(1 - fractions[view][x] * narrowing, 0);
                fractions[view][x] = max_float(1 - (1 - fractions[view][x]) * narrowing, 0);
            }
            __builtin_prefetch(group->upcoming[view] + (int64_t)y * LANES, 0, 2);
            __builtin_prefetch(group->upcoming[view] + (int64_t)(TILE + y / 2) * LANES, 0, 2);
        }
        for (int x = 0; x < TILE; x += PIXELS) {
            Vector *stored = (Vector *)sums[y][x], sum[PIXELS * PARTS];
#pragma GCC unroll 8
            for (int i = 0; i < PIXELS * PARTS; i++) sum[i] = stored[i];
            for (int view = 0; joseph && view < group->count; view++) {
                const char *bins = (const char *)group->rays[view].bins;
#pragma GCC unroll 8
                for (int i = 0; i < PIXELS * PARTS; i++) {
                    const int at = x + i / PARTS;
                    const Vector *pair = (const Vector *)(bins + offsets[view][at]) + i % PARTS;
                    sum[i] += lower_weights[view][at] * pair[0] + fractions[view][at] * pair[PARTS];
                }
            }
            for (int view = 0; !joseph && view < group->count; view++) {
                const char *bins = (const char *)group->rays[view].bins;
#pragma GCC unroll 8
                for (int i = 0; i < PIXELS * PARTS; i++) {
                    const Vector *pair = (const Vector *)(bins + offsets[view][x + i / PARTS]) + i % PARTS;
                    sum[i] += pair[0] + fractions[view][x + i / PARTS] * (pair[PARTS] - pair[0]);
                }
            }
#pragma GCC unroll 8
            for (int i = 0; i < PIXELS * PARTS; i++) stored[i] = sum[i];
        }
    }
}

#undef KERNEL
#undef TARGET
#undef VECTOR_FLOATS
