/* The inner loops of divergent.c, for each_vector_width.h. They add one view to some pixels of a tile. */

TARGET static void KERNEL(const DivergentJob *shared, int view, Span pixels, Tile *tile) {
    typedef float Vector __attribute__((vector_size(VECTOR_FLOATS * sizeof(float)), may_alias, aligned(4)));
    typedef int Bits __attribute__((vector_size(VECTOR_FLOATS * sizeof(float))));
    const DivergentJob job = *shared;
    const ViewDirection direction = job.directions[view];
    const int parts = divide_up(span_length(job.slices), VECTOR_FLOATS);
    const float lowest = tile->heights[0], highest = tile->heights[parts * VECTOR_FLOATS - 1];
    int first_bin = INT_MAX, last_bin = INT_MIN, first_row = INT_MAX, last_row = INT_MIN, drift = 0;
    for (int i = pixels.first; i < pixels.end; i++) {
        const float s = tile->x[i] * direction.cosine + tile->y[i] * direction.sine,
                    d = tile->y[i] * direction.cosine - tile->x[i] * direction.sine;
        const float m = 1 / (1 + d * job.inverse_source), u = direction.center + m * s, step = m * job.lean_cosine;
        const float row = job.center_fraction + d * job.lean_sine - step * job.center_fraction;
        const int bin = (int)u;
        tile->bins[i] = bin;
        tile->right[i] = m * m * (u - (float)bin);
        tile->left[i] = m * m - tile->right[i];
        tile->row[i] = row;
        tile->step[i] = step;
        first_bin = min_int(first_bin, bin);
        last_bin = max_int(last_bin, bin);
        first_row = min_int(first_row, floor_to_int(row + lowest * step));
        last_row = max_int(last_row, floor_to_int(row + highest * step));
        /* The rows by which a vector's last slice may run ahead of its lane or lag behind it, with room for rounding.
         */
        drift = max_int(drift, (int)(fabsf(step - 1) * (VECTOR_FLOATS - 1) + 1 + 2 * ROUNDING));
    }
    const int taps = drift + 2;
    const Span bins = {first_bin, last_bin + 2}, rows = {first_row - taps, last_row + 2 * taps};
    if ((int64_t)span_length(bins) * span_length(rows) > WINDOW_FLOATS) { /* close to the source */
        const int middle = (pixels.first + pixels.end) / 2;
        KERNEL(shared, view, (Span){pixels.first, middle}, tile);
        KERNEL(shared, view, (Span){middle, pixels.end}, tile);
        return;
    }
    fill_window(&job, view, bins, rows, tile->window);

    /* A row that lies a whole row or more from a slice has weight 0, so the sums do not depend on the vectors. */
    for (int lane = 0; lane < parts * VECTOR_FLOATS; lane += VECTOR_FLOATS) {
        const Vector heights = *(const Vector *)&tile->heights[lane], lanes = heights - heights[0];
        _Alignas(64) int starts[TILE_PIXELS];
        for (int i = pixels.first; i < pixels.end; i++) {
            const float first = tile->row[i] + heights[0] * tile->step[i],
                        last = tile->row[i] + heights[VECTOR_FLOATS - 1] * tile->step[i];
            starts[i] = floor_to_int(min_float(first, last - (VECTOR_FLOATS - 1)) - ROUNDING);
        }
        for (int i = pixels.first; i < pixels.end; i++) {
            const float *left = tile->window + (int64_t)(tile->bins[i] - bins.first) * span_length(rows) +
                                (starts[i] - rows.first),
                        *right = left + span_length(rows);
            const Vector falls = tile->row[i] + heights * tile->step[i];
            Vector sum = *(Vector *)&tile->sums[i][lane], own_rows = lanes + (float)starts[i];
            for (int tap = 0; tap < taps; tap++, own_rows += 1) {
                const Vector hat = 1 - (Vector)((Bits)(falls - own_rows) & INT_MAX);
                const Vector value =
                    tile->left[i] * *(const Vector *)(left + tap) + tile->right[i] * *(const Vector *)(right + tap);
                sum += (Vector)((Bits)hat & (hat > 0)) * value;
            }
            *(Vector *)&tile->sums[i][lane] = sum;
        }
    }
}

#undef KERNEL
#undef TARGET
#undef VECTOR_FLOATS
