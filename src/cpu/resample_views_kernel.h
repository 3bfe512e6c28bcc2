/* The inner loop of resample_views.c, for each_vector_width.h. */

TARGET static void KERNEL(const ViewPart *given) {
    typedef float Vector __attribute__((vector_size(VECTOR_FLOATS * sizeof(float)), may_alias));
    const ViewPart part = *given; /* a copy that the sums cannot alias */
    for (int lane = 0; lane < LANES; lane += VECTOR_FLOATS) {
        const float *bins = part.bins + lane, *upcoming = part.upcoming;
        Vector a = *(const Vector *)bins, b = *(const Vector *)(bins + part.step),
               c = *(const Vector *)(bins + 2 * part.step);
        bins += 3 * part.step;
#pragma GCC unroll 4
        for (int64_t bin = 0; bin < part.count; bin++, bins += part.step, upcoming += part.upcoming_step) {
            const Vector d = *(const Vector *)bins;
            const Vector shifted = (part.taps[0] * a + part.taps[1] * b) + (part.taps[2] * c + part.taps[3] * d);
            for (int i = 0; i < CUBIC_TAPS; i++)
                *(Vector *)(part.sums[i] + bin * LANES + lane) += part.shares[i] * shifted;
            a = b, b = c, c = d;
            __builtin_prefetch(upcoming, 0, 2);
        }
    }
}

#undef KERNEL
#undef TARGET
#undef VECTOR_FLOATS
