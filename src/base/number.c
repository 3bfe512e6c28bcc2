#include "base/number.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MAX_NUMBER_BYTES = 128 };

static const char DIGITS[] = "0123456789";

/* Word processors turn a hyphen into a minus sign or an en dash. */
static const char *skip_sign(const char *text) {
    if (strncmp(text, u8"\u2212", 3) == 0 || strncmp(text, u8"\u2013", 3) == 0) return text + 3;
    return text + (*text == '-' || *text == '+');
}

bool number_starts(const char *text) {
    text = skip_sign(text_skip_blanks(text));
    return isdigit((unsigned char)text[*text == '.']);
}

NumberForm number_scan(const char *text, double *value) {
    const char *digits = skip_sign(text);
    char plain[MAX_NUMBER_BYTES];
    if (snprintf(plain, sizeof plain, "%s", digits) >= MAX_NUMBER_BYTES) return NUMBER_INVALID;

    const size_t whole = strspn(plain, DIGITS);
    NumberForm form = plain[whole] == '.' ? NUMBER_POINT : plain[whole] == ',' ? NUMBER_COMMA : NUMBER_WHOLE;
    const size_t fraction = form == NUMBER_WHOLE ? 0 : strspn(plain + whole + 1, DIGITS);
    if (form == NUMBER_COMMA ? !whole || !fraction : !whole && !fraction) return NUMBER_INVALID;
    if (form == NUMBER_COMMA) {
        plain[whole] = '.';
        if (whole <= 3 && plain[0] != '0' && fraction == 3 && !plain[whole + 4]) form = NUMBER_DOUBTFUL;
    }

    char *end = NULL;
    const double magnitude = strtod(plain, &end);
    if (*end || strpbrk(plain, "xX") || !isfinite(magnitude)) return NUMBER_INVALID;
    *value = digits != text && *text != '+' && magnitude != 0 ? -magnitude : magnitude;
    return form;
}

bool number_parse(const char *text, double *value, Error *error) {
    const NumberForm form = number_scan(text, value);
    if (form == NUMBER_INVALID) return FAIL(error, STATUS_USAGE, "'%s' is not a number", text_excerpt(text).text);
    if (form == NUMBER_DOUBTFUL)
        return FAIL(error, STATUS_USAGE,
                    "the comma in '%s' could mark decimals or thousands (write a point, or leave it out)", text);
    return true;
}

bool number_parse_int(const char *text, int *value, Error *error) {
    double real = 0;
    const NumberForm form = number_scan(text, &real);
    /* 2.000 is two thousand in much of Europe. */
    const bool grouped = form == NUMBER_POINT && strspn(strchr(text, '.') + 1, DIGITS) == 3;
    if ((form != NUMBER_WHOLE && form != NUMBER_POINT) || grouped || real != floor(real))
        return FAIL(error, STATUS_USAGE, "'%s' is not a whole number", text_excerpt(text).text);
    if (fabs(real) >= INT_MAX) return FAIL(error, STATUS_USAGE, "%s is out of range", text);
    *value = (int)real;
    return true;
}

NumberText number_format(double value) {
    NumberText result;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value == 0 ? 0 : value);
        if (strtod(result.text, NULL) == value) break;
    }
    return result;
}
