/* The inner loop of resample_views.c, for each_vector_width.h. */

TARGET static void KERNEL(const ViewPart *given) {
    typedef float Vector __attribute__((vector_size(VECTOR_FLOATS * sizeof(float)), may_alias));
    const ViewPart part = *given; /* a copy that the sums cannot alias */
    for (int lane = 0; lane < LANES; lane += VECTOR_FLOATS) {
        const float *bins = part.bins + lane, *upcoming = part.upcoming;
        for (int64_t group = 0; group < part.groups; group++, bins += GROUP_PIXELS * part.step) {
            Vector reads[GROUP_READS];
#pragma GCC unroll 8
            for (int i = 0; i < GROUP_READS; i++) reads[i] = *(const Vector *)(bins + i * part.step);
#pragma GCC unroll 4
            for (int bin = 0; bin < GROUP_BINS; bin++) {
                const Vector *in = reads + first_read(bin);
                const float *taps = part.taps[bin];
                const Vector shifted =
                    (taps[0] * in[0] + taps[1] * in[1]) + (taps[2] * in[2] + taps[3] * in[3] + taps[4] * in[4]);
                for (int i = 0; i < CUBIC_TAPS; i++)
                    *(Vector *)(part.sums[i] + (group * GROUP_BINS + bin) * LANES + lane) += part.shares[i] * shifted;
            }
            for (int i = 0; i < GROUP_PIXELS; i++, upcoming += part.upcoming_step) __builtin_prefetch(upcoming, 0, 2);
        }
    }
}

#undef KERNEL
#undef TARGET
#undef VECTOR_FLOATS
