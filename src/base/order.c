#include "base/order.h"

/* Hoare's selection. */
float select_rank(float *values, int64_t count, int64_t rank) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        const float pivot = values[rank];
        int64_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot) left++;
            while (values[right] > pivot) right--;
            if (left > right) break;
            const float swapped = values[left];
            values[left++] = values[right];
            values[right--] = swapped;
        }
        if (right < rank) low = left;
        if (rank < left) high = right;
    }
    return values[rank];
}

float select_median(float *values, int64_t count) {
    const float upper = select_rank(values, count, count / 2);
    return count % 2 ? upper : 0.5F * upper + 0.5F * select_rank(values, count / 2, count / 2 - 1);
}

int count_below(const int *ascending, int count, int limit) {
    int low = 0, high = count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (ascending[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
