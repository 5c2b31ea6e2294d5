/* Numbers as text, in any locale. */
#ifndef HR_NUMBER_H
#define HR_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
    bool is_negative;
    bool is_rounded; /* it has more digits than fit */
    char mark;       /* its decimal point or comma, or 0 */
} hr_decimal;

/* Takes what C, Fortran (1.0D+02, 1.0-100) and spreadsheets (1,5) write, but not NaN or infinity.
 * `number` may be NULL. */
bool hr_scan_number(const char *text, hr_decimal *number);

/* False if it is not a whole number of 64 bits. */
bool hr_decimal_magnitude(const hr_decimal *number, uint64_t *magnitude);

/* The nearest value, which is infinite if it is too large. */
double hr_decimal_double(const hr_decimal *number);
float hr_decimal_float(const hr_decimal *number);

enum { HR_NUMBER_BYTES = 32 };

/* These write at most HR_NUMBER_BYTES, which read back exactly, and return the end. */
char *hr_print_unsigned(char *text, uint64_t value);
char *hr_print_signed(char *text, int64_t value);
char *hr_print_float(char *text, float value);
char *hr_print_double(char *text, double value);

#endif
