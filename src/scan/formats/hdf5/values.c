#include "scan/formats/hdf5/values.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "scan/formats/hdf5/mappings.h"

enum { MAX_TEXTS = 8, MAX_TEXT_BYTES = 4096 };

static bool read_whole(hid_t holder, hid_t type, void *buffer) {
    if (H5Iget_type(holder) == H5I_ATTR) return H5Aread(holder, type, buffer) >= 0;
    return H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer) >= 0;
}

static void append_trimmed(Label *label, const char *text, size_t most) {
    size_t length = strnlen(text, most);
    while (length > 0 && isspace((unsigned char)text[length - 1])) length--;
    for (; length > 0 && isspace((unsigned char)*text); length--) text++;
    const size_t used = strlen(label->text);
    snprintf(label->text + used, sizeof label->text - used, "%s%.*s", used ? ":" : "", (int)length, text);
}

static void read_variable_texts(hid_t holder, hid_t type, size_t count, Label *label) {
    char *texts[MAX_TEXTS] = {NULL};
    if (count > MAX_TEXTS || !read_whole(holder, type, (void *)texts)) return;
    for (size_t i = 0; i < count; i++) {
        if (texts[i]) append_trimmed(label, texts[i], MAX_TEXT_BYTES);
        H5free_memory(texts[i]);
    }
}

/* Closes the type and the space. */
static Label read_text(hid_t holder, hid_t type, hid_t space) {
    Label label = {""};
    char bytes[MAX_TEXT_BYTES] = "";
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space), size = H5Tget_size(type);
    const bool strings = H5Tget_class(type) == H5T_STRING, characters = H5Tget_class(type) == H5T_INTEGER && size == 1;
    if (strings && H5Tis_variable_str(type) > 0) {
        read_variable_texts(holder, type, count, &label);
    } else if ((strings || characters) && size > 0 && count <= sizeof bytes / size && read_whole(holder, type, bytes)) {
        if (characters) append_trimmed(&label, bytes, count);
        for (size_t i = 0; strings && i < count; i++) append_trimmed(&label, bytes + i * size, size);
    }
    h5_close(type);
    h5_close(space);
    return label;
}

Label h5_attribute_text(hid_t object, const char *name) {
    const hid_t attribute = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID;
    if (attribute < 0) return (Label){""};
    const Label label = read_text(attribute, H5Aget_type(attribute), H5Aget_space(attribute));
    h5_close(attribute);
    return label;
}

Label h5_dataset_text(hid_t group, const char *path) {
    Error ignored;
    const hid_t dataset = h5_open_dataset(group, path, &ignored);
    if (dataset < 0) return (Label){""};
    const Label label = read_text(dataset, H5Dget_type(dataset), H5Dget_space(dataset));
    h5_close(dataset);
    return label;
}

bool h5_attribute_numbers(hid_t object, const char *name, int count, double *numbers) {
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    const bool ok = H5Sget_simple_extent_npoints(space) == count && read_whole(attribute, H5T_NATIVE_DOUBLE, numbers);
    h5_close(space);
    h5_close(attribute);
    return ok;
}

double h5_attribute_number(hid_t object, const char *name) {
    double number = NAN;
    const bool found = h5_attribute_numbers(object, name, 1, &number) ||
                       number_scan(h5_attribute_text(object, name).text, &number) != NUMBER_INVALID;
    return found && isfinite(number) ? number : NAN;
}

static bool count_numbers(const Dataset *dataset, int *count, Error *error) {
    const hssize_t points = H5Sget_simple_extent_npoints(dataset->space);
    int long_axes = 0;
    for (int axis = 0; axis < dataset->rank; axis++) long_axes += dataset->size[axis] > 1;
    const H5T_class_t kind = H5Tget_class(dataset->type);
    if (long_axes > 1 || (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM))
        return FAIL(error, STATUS_INPUT, "%s is not a list of numbers; name another data set", dataset->name.text);
    if (points < 0 || points > MAX_FRAMES)
        return FAIL(error, STATUS_INPUT, "%s claims %lld numbers, beyond the limit of %d frames; check the file",
                    dataset->name.text, (long long)points, MAX_FRAMES);
    *count = (int)points;
    return true;
}

static bool read_numbers(const Dataset *dataset, Numbers *numbers, Error *error) {
    if (!count_numbers(dataset, &numbers->count, error)) return false;
    numbers->values = allocate(numbers->count + 1, sizeof *numbers->values, error);
    if (!numbers->values) return false;
    numbers->unit = h5_attribute_text(dataset->id, "units");
    if (!numbers->unit.text[0]) numbers->unit = h5_attribute_text(dataset->id, "unit");
    if (numbers->count == 0) return true;
    if (!dataset_check_written(dataset, error) || !dataset_check_plugins(dataset, error)) return false;
    if (read_whole(dataset->id, H5T_NATIVE_DOUBLE, numbers->values)) return true;
    return FAIL(error, STATUS_INPUT, "%s is damaged (%s)" DAMAGE_REMEDY, dataset->name.text, h5_cause().text);
}

bool h5_read_numbers(hid_t group, const char *path, Numbers *numbers, Error *error) {
    *numbers = (Numbers){0};
    Dataset dataset;
    const bool ok = dataset_open(group, path, 0, &dataset, error) && read_numbers(&dataset, numbers, error);
    dataset_close(&dataset);
    if (!ok) free(numbers->values);
    return ok;
}
