#include "migration/region.h"

#include <math.h>

/* Where the region's first pixel lies, from the axis. */
static double first_position(Span span, double center) {
    return isnan(center) ? -(span_length(span) - 1) / 2.0 : span.first - center;
}

/* The pixels of a slice of odd size lie at whole distances from the axis, and those of an even one at halves. So the
 * size is the least that holds the field and the region, and suits the columns. */
void carry_region(Translation *translation, const char *name, Region region) {
    const int width = span_length(region.x), height = span_length(region.y);
    double left = first_position(region.x, region.center);
    if (region.mirrored) left = -(left + width - 1);
    const double top = first_position(region.y, region.center);
    const double reach = fmax(fmax(-left, left + width - 1), fmax(-top, top + height - 1));
    if (width < 1 || height < 1 || !(reach < MAX_SLICE_SIZE)) {
        refuse(translation, name, "the region is empty, or lies far from the axis; check its ends and the centre");
        return;
    }
    int size = max_int(region.field, (int)lround(2 * reach) + 1);
    if (fabs(remainder(left + (size - 1) / 2.0, 1)) > 0.25) size++;
    const double column = left + (size - 1) / 2.0, row = top + (size - 1) / 2.0;
    const int x = clamp_int((int)lround(column), 0, size - width), y = clamp_int((int)lround(row), 0, size - height);
    carry(translation, name, "reconstruction.size", "%d", size);
    if (width < size) carry(translation, name, "reconstruction.region_x", "%d:%d", x, x + width);
    if (height < size) carry(translation, name, "reconstruction.region_y", "%d:%d", y, y + height);
    if (fabs(x - column) > 0.005 || fabs(y - row) > 0.005)
        remark(translation, name, NOT_EXACT "recon's pixels lie %.2f columns and %.2f rows further on", x - column,
               y - row);
}
