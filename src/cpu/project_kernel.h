/* The inner loop of project.c, for each_vector_width.h. */

TARGET static void KERNEL(float *sums, const float *pixels, int size, const RayWalk *walk, Span lines) {
    typedef float Vector __attribute__((vector_size(VECTOR_FLOATS * sizeof(float)), may_alias));
    enum { PARTS = LANES / VECTOR_FLOATS };
    const RayWalk own = *walk;
    Vector sum[PARTS] = {0};
    for (int line = lines.first; line < lines.end; line++) {
        int64_t pixel;
        float fraction;
        if (!ray_crossing(&own, size, line, &pixel, &fraction)) continue;
        const Vector *first = (const Vector *)pixels + pixel * PARTS,
                     *second = first + (int64_t)own.pixel_stride * PARTS;
#pragma GCC unroll 4
        for (int i = 0; i < PARTS; i++) sum[i] += first[i] + fraction * (second[i] - first[i]);
    }
    for (int i = 0; i < PARTS; i++) ((Vector *)sums)[i] += sum[i];
}

#undef KERNEL
#undef TARGET
#undef VECTOR_FLOATS
