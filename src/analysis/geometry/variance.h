/* How much two profiles differ. */
#pragma once

/* Of a - b. Taking the mean out makes it blind to the beam's level. */
static inline float variance_between(const float *a, const float *b, int count) {
    const float level = a[0] - b[0];
    float sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        const float difference = a[i] - b[i] - level;
        sum += difference;
        squares += difference * difference;
    }
    return (squares - sum * sum / (float)count) / (float)count;
}
