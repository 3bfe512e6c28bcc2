/* The inner loops of backproject.c, which includes this once per instruction set with KERNEL (the function's name),
 * TARGET and VECTOR_FLOATS defined. There is no FMA, so every version rounds alike. */

TARGET static void KERNEL(TileSums sums, const ViewGroup *group) {
    typedef float Vector __attribute__((vector_size(VECTOR_FLOATS * sizeof(float)), may_alias));
    enum { PARTS = LANES / VECTOR_FLOATS, PIXELS = 8 / PARTS }; /* eight vectors of sums stay in registers */
    for (int y = 0; y < TILE; y++) {
        _Alignas(64) int offsets[GROUP_VIEWS][TILE];
        _Alignas(64) float fractions[GROUP_VIEWS][TILE];
        for (int view = 0; view < group->count; view++) {
            const TileRay ray = group->rays[view];
            const float start = ray.corner + (float)y * ray.dy, blend = group->blend;
            for (int x = 0; x < TILE; x++) {
                const float position = start + (float)x * ray.dx;
                const int bin = (int)position;
                offsets[view][x] = bin * (int)(LANES * sizeof(float));
                fractions[view][x] = (position - (float)bin) * blend;
            }
            __builtin_prefetch(group->upcoming[view] + (int64_t)y * LANES, 0, 2);
            __builtin_prefetch(group->upcoming[view] + (int64_t)(TILE + y / 2) * LANES, 0, 2);
        }
        for (int x = 0; x < TILE; x += PIXELS) {
            Vector *stored = (Vector *)sums[y][x], sum[PIXELS * PARTS];
#pragma GCC unroll 8
            for (int i = 0; i < PIXELS * PARTS; i++) sum[i] = stored[i];
            for (int view = 0; view < group->count; view++) {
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
