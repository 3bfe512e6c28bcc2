#include "scan/formats/esrf/description.h"

#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "scan/stack/input_file.h"

/* The keys of .info and the elements of .xml differ only in case. */
static const char *const NAMES[ESRF_FIELDS] = {"TOMO_N", "REF_ON",    "REF_N",  "DARK_N",   "Dim_1",
                                               "Dim_2",  "ScanRange", "Energy", "Distance", "PixelSize"};

/* A count or range that is no number is a fault. The other values are only needed for some keys, which then ask. */
static bool set_value(EsrfDescription *description, const char *name, const char *text, Error *error) {
    int field = 0;
    while (field < ESRF_FIELDS && strcasecmp(name, NAMES[field]) != 0) field++;
    if (field == ESRF_FIELDS || !text[0]) return true;
    double value = 0;
    const NumberForm form = number_scan(text, &value);
    const bool is_number = form != NUMBER_INVALID && form != NUMBER_DOUBTFUL;
    const bool fits = field >= ESRF_RANGE_DEG || (value == floor(value) && value <= MAX_FRAMES);
    if (field <= ESRF_RANGE_DEG && !(is_number && fits))
        return FAIL(error, STATUS_INPUT, "%s is '%s', which is not a %s; correct the file", NAMES[field],
                    text_excerpt(text).text, field < ESRF_RANGE_DEG ? "count within the limits" : "number of degrees");
    const bool known = is_number && (field == ESRF_RANGE_DEG ? value != -1 : value > 0);
    double *stated = &description->values[field];
    if (known && field <= ESRF_RANGE_DEG && *stated != 0 && *stated != value)
        return FAIL(error, STATUS_INPUT, "%s is given twice, as %g and %g; correct the file", NAMES[field], *stated,
                    value);
    if (known) *stated = value;
    return true;
}

static bool parse_info(char *text, EsrfDescription *description, Error *error) {
    for (char *line = NULL; (line = text_next_line(&text));) {
        line[strcspn(line, "#")] = '\0';
        char *equals = strchr(line, '=');
        if (!equals) continue;
        *equals = '\0';
        if (!set_value(description, text_trim(line), text_trim(equals + 1), error)) return false;
    }
    return true;
}

typedef struct {
    XML_Parser parser;
    EsrfDescription *description;
    int depth, acquisition_depth; /* the second is 0 outside that element */
    bool in_size;                 /* the latest child of <acquisition> is <projectionSize> */
    char text[128];               /* of the innermost element */
    Error *error;
} XmlReading;

static void start_element(void *context, const char *name, const char **attributes) {
    (void)attributes;
    XmlReading *reading = context;
    if (++reading->depth <= 2 && strcasecmp(name, "acquisition") == 0) reading->acquisition_depth = reading->depth;
    if (reading->depth == reading->acquisition_depth + 1) reading->in_size = strcasecmp(name, "projectionSize") == 0;
    reading->text[0] = '\0';
}

static void add_text(void *context, const char *text, int length) {
    XmlReading *reading = context;
    const size_t used = strlen(reading->text);
    snprintf(reading->text + used, sizeof reading->text - used, "%.*s", length, text);
    const char *start = reading->text + strspn(reading->text, " \t\r\n");
    memmove(reading->text, start, strlen(start) + 1);
}

static void end_element(void *context, const char *name) {
    XmlReading *reading = context;
    const int level = reading->acquisition_depth ? reading->depth - reading->acquisition_depth : -1;
    if ((level == 1 || (level == 2 && reading->in_size)) &&
        !set_value(reading->description, name, text_trim(reading->text), reading->error))
        XML_StopParser(reading->parser, XML_FALSE);
    if (level == 0) reading->acquisition_depth = 0;
    reading->depth--;
    reading->text[0] = '\0';
}

/* Only ASCII matters here, so the text is taken as Latin-1, in which any byte is valid. No other file is opened. */
static bool parse_xml(char *text, EsrfDescription *description, Error *error) {
    XmlReading reading = {.parser = XML_ParserCreate("ISO-8859-1"), .description = description, .error = error};
    if (!reading.parser) return FAIL(error, STATUS_FAILED, "not enough memory for an XML parser");
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, start_element, end_element);
    XML_SetCharacterDataHandler(reading.parser, add_text);
    text += strspn(text, " \t\r\n");
    const bool ok = XML_Parse(reading.parser, text, (int)strlen(text), XML_TRUE) == XML_STATUS_OK;
    if (!ok && XML_GetErrorCode(reading.parser) != XML_ERROR_ABORTED)
        error_set(error, STATUS_INPUT, "is not sound XML: %s" DAMAGE_REMEDY,
                  XML_ErrorString(XML_GetErrorCode(reading.parser)));
    XML_ParserFree(reading.parser);
    return ok;
}

static bool read_file(const char *path, bool (*parse)(char *text, EsrfDescription *description, Error *error),
                      EsrfDescription *description, Error *error) {
    char *text = text_read(path, MEBIBYTE, STATUS_INPUT, error);
    if (!text) return false;
    const bool ok = parse(text, description, error);
    if (!ok) error_prefix(error, "%s", path);
    free(text);
    return ok && path_format(description->path, error, "%s", path);
}

bool esrf_read_info(const char *path, EsrfDescription *description, Error *error) {
    return read_file(path, parse_info, description, error);
}

bool esrf_read_xml(const char *path, EsrfDescription *description, Error *error) {
    return read_file(path, parse_xml, description, error);
}

bool esrf_describe(const char *stem, EsrfDescription *description, Error *error) {
    char info[MAX_PATH_BYTES], xml[MAX_PATH_BYTES];
    EsrfDescription fallback = {0};
    *description = fallback;
    if (!path_format(info, error, "%s.info", stem) || !path_format(xml, error, "%s.xml", stem) ||
        (is_regular_file(info) && !esrf_read_info(info, description, error)))
        return false;
    const bool needed = esrf_count(description, ESRF_VIEWS) == 0;
    if (is_regular_file(xml)) {
        if (!esrf_read_xml(xml, &fallback, error)) return !needed;
        if (needed) memcpy(description->path, xml, sizeof xml);
    }
    for (int field = 0; field < ESRF_FIELDS; field++)
        if (description->values[field] == 0) description->values[field] = fallback.values[field];
    return esrf_count(description, ESRF_VIEWS) > 0 ||
           FAIL(error, STATUS_INPUT,
                "%s does not state TOMO_N, the number of views; correct the file, or set input.path to the pattern of "
                "the views",
                description->path);
}
