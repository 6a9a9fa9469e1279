/* Numbers as people read them, and decimal text turned into integers without rounding errors. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/error.h"
#include "base/slice.h"

/* Short text returned by value, so that `number_size(n).text` can stand in a printf call. */
struct label {
    char text[96];
};

/* Formats into a label, cutting what does not fit. */
struct label label_printf(const char *format, ...) PRINTF_LIKE(1, 2);

struct label number_grouped(uint64_t count);        /* 45,088 */
struct label number_compact(uint64_t count);        /* 45.1k */
struct label number_size(uint64_t bytes);           /* 44.0 KiB */
struct label number_size_compact(uint64_t bytes);   /* 44K */
struct label number_duration(uint64_t nanoseconds); /* 1.25 ms */
struct label number_percent(double percent);        /* 97%, 0.4% */

/* "1 block", "2,048 blocks". */
struct label number_counted(uint64_t count, const char *singular, const char *plural);

/*
 * Reads all of `text`, a decimal number with optional sign, fraction and exponent, and gives it
 * times 10^`scale`, rounded to the nearest integer. Fails on other text and on overflow.
 */
bool number_parse_scaled(struct slice text, int scale, int64_t *value);

/* Reads all of `text` as a whole number from 0 to 2^64 - 1; "1e3" and "8.0" count as whole. */
bool number_parse_unsigned(struct slice text, uint64_t *value);

/* Reads all of `text` as bytes: 4096, 500M or 20GiB. A size past 64 bits gives the largest. */
bool number_parse_size(struct slice text, uint64_t *bytes);

/* Reads all of `text` as a finite floating-point number. */
bool number_parse_double(struct slice text, double *value);

/* The absolute value, which fits even for INT64_MIN. */
static inline uint64_t number_magnitude(int64_t number)
{
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

/* The greatest common divisor; the other number if one is 0. */
uint64_t number_common_divisor(uint64_t a, uint64_t b);

#endif
