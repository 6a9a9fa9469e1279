#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"

struct label label_printf(const char *format, ...)
{
    struct label label;
    FORMAT_INTO(label.text, format);
    return label;
}

struct label number_grouped(uint64_t count)
{
    const struct label digits = label_printf("%" PRIu64, count);
    struct label grouped = {{0}};
    char *out = grouped.text;
    size_t left = strlen(digits.text);
    for (const char *digit = digits.text; *digit; digit++) {
        *out++ = *digit;
        if (--left % 3 == 0 && left > 0)
            *out++ = ',';
    }
    return grouped;
}

/* Divides `*value` by `step` until it would print below 1000, and returns how often. */
static size_t reduce(double *value, double step, size_t unit_count)
{
    size_t unit = 0;
    for (; *value >= 999.5 && unit + 1 < unit_count; unit++)
        *value /= step;
    return unit;
}

struct label number_compact(uint64_t count)
{
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
    double value = (double)count;
    const size_t unit = reduce(&value, 1000, COUNT_OF(units));
    return label_printf("%.*f%s", unit > 0 && value < 99.95, value, units[unit]);
}

struct label number_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024)
        return label_printf("%" PRIu64 " B", bytes);
    double value = (double)bytes;
    const size_t unit = reduce(&value, 1024, COUNT_OF(units));
    return label_printf("%.1f %s", value, units[unit]);
}

struct label number_size_compact(uint64_t bytes)
{
    static const char *const units[] = {"B", "K", "M", "G", "T", "P", "E"};
    double value = (double)bytes;
    const size_t unit = reduce(&value, 1024, COUNT_OF(units));
    return label_printf("%.*f%s", value < 9.95 && value != floor(value), value, units[unit]);
}

struct label number_duration(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)nanoseconds;
    const size_t unit = reduce(&value, 1000, COUNT_OF(units));
    const int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
    return label_printf("%.*f %s", decimals, value, units[unit]);
}

struct label number_percent(double percent)
{
    /* Rounding must not turn "nearly all" into all, nor "a little" into none. */
    if (percent > 0 && percent < 0.05)
        return label_printf("<0.1%%");
    if (percent >= 99.95 && percent < 100)
        return label_printf(">99.9%%");
    const bool near_an_end = (percent > 0 && percent < 9.95) || (percent >= 99.5 && percent < 100);
    return label_printf("%.*f%%", near_an_end, percent);
}

struct label number_counted(uint64_t count, const char *singular, const char *plural)
{
    return label_printf("%s %s", number_grouped(count).text, count == 1 ? singular : plural);
}

/* A decimal number as `digits` times 10^`exponent`. */
struct decimal {
    uint64_t digits;
    int64_t exponent;
    bool negative;
};

/* Digits past the 19th or 20th do not fit, and are too small to change a 63-bit result. */
static inline size_t take_digits(struct slice *rest, struct decimal *decimal, bool after_point)
{
    uint64_t digits = decimal->digits;
    size_t count = 0;
    size_t kept = 0;
    for (; count < rest->length && rest->data[count] >= '0' && rest->data[count] <= '9'; count++) {
        if (digits <= (UINT64_MAX - 9) / 10) {
            digits = digits * 10 + (uint64_t)(rest->data[count] - '0');
            kept++;
        }
    }
    decimal->digits = digits;
    decimal->exponent += after_point ? -(int64_t)kept : (int64_t)(count - kept);
    *rest = slice_after(*rest, count);
    return count;
}

static inline bool take_minus(struct slice *rest)
{
    return !slice_take_prefix(rest, "+") && slice_take_prefix(rest, "-");
}

/* The usual form: at most 19 digits, which cannot overflow, with or without a point. */
static inline bool parse_short_decimal(struct slice text, struct decimal *decimal)
{
    if (text.length - 1 >= 19)
        return false;
    uint64_t digits = 0;
    size_t point = 0;
    for (size_t at = 0; at < text.length; at++) {
        const unsigned digit = (uint8_t)text.data[at] - (unsigned)'0';
        if (digit <= 9)
            digits = digits * 10 + digit;
        else if (text.data[at] == '.' && at && !point)
            point = at;
        else
            return false;
    }
    *decimal = (struct decimal){digits, point ? -(int64_t)(text.length - 1 - point) : 0, false};
    return true;
}

static inline bool parse_decimal(struct slice text, struct decimal *decimal)
{
    *decimal = (struct decimal){.negative = take_minus(&text)};
    size_t digit_count = take_digits(&text, decimal, false);
    if (slice_take_prefix(&text, "."))
        digit_count += take_digits(&text, decimal, true);
    if (text.length && (text.data[0] == 'e' || text.data[0] == 'E')) {
        text = slice_after(text, 1);
        const bool downward = take_minus(&text);
        uint64_t exponent;
        if (!slice_take_decimal(&text, &exponent) || exponent > 1000)
            return false;
        decimal->exponent += downward ? -(int64_t)exponent : (int64_t)exponent;
    }
    return digit_count > 0 && text.length == 0;
}

/* Brings the exponent to 0, rounding half up. `*exact` tells whether nothing was lost. */
static inline bool make_whole(struct decimal *decimal, bool *exact)
{
    for (; decimal->exponent > 0; decimal->exponent--)
        if (__builtin_mul_overflow(decimal->digits, 10U, &decimal->digits))
            return false;
    uint64_t dropped = 0;
    for (*exact = true; decimal->exponent < 0; decimal->exponent++) {
        dropped = decimal->digits % 10;
        decimal->digits /= 10;
        *exact = *exact && dropped == 0;
    }
    decimal->digits += dropped >= 5;
    return true;
}

bool number_parse_scaled(struct slice text, int scale, int64_t *value)
{
    struct decimal decimal;
    bool exact;
    if (!parse_short_decimal(text, &decimal) && !parse_decimal(text, &decimal))
        return false;
    decimal.exponent += scale;
    if (!make_whole(&decimal, &exact) || decimal.digits > INT64_MAX)
        return false;
    *value = decimal.negative ? -(int64_t)decimal.digits : (int64_t)decimal.digits;
    return true;
}

bool number_parse_unsigned(struct slice text, uint64_t *value)
{
    struct slice rest = text;
    if (slice_take_decimal(&rest, value) && rest.length == 0)
        return true;
    struct decimal decimal;
    bool exact;
    if (!parse_decimal(text, &decimal) || !make_whole(&decimal, &exact) || !exact)
        return false;
    *value = decimal.digits;
    return !decimal.negative && decimal.digits <= INT64_MAX;
}

bool number_parse_size(struct slice text, uint64_t *bytes)
{
    static const char prefixes[] = "KMGT";
    if (!slice_take_decimal(&text, bytes))
        return false;
    const char *prefix = text.length && text.data[0] ? strchr(prefixes, text.data[0]) : NULL;
    if (prefix) {
        if (__builtin_mul_overflow(*bytes, UINT64_C(1) << 10 * (prefix - prefixes + 1), bytes))
            *bytes = UINT64_MAX;
        text = slice_after(text, 1);
        slice_take_prefix(&text, "iB");
    }
    return text.length == 0;
}

bool number_parse_double(struct slice text, double *value)
{
    struct decimal decimal;
    if (text.length >= sizeof(struct label) || !parse_decimal(text, &decimal))
        return false;
    const struct label terminated = label_printf("%.*s", (int)text.length, text.data);
    *value = strtod(terminated.text, NULL);
    return isfinite(*value);
}

uint64_t number_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        const uint64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}
