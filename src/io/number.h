/* Numbers as text, in any locale. */
#ifndef HR_NUMBER_H
#define HR_NUMBER_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
    bool is_negative;
    bool is_rounded; /* it has more digits than fit */
    char mark;       /* its decimal point or comma, or 0 */
} hr_decimal;

/* Takes what C, Fortran (1.0D+02) and spreadsheets (1,5) write, but not NaN or infinity.
 * `number` may be NULL. */
bool hr_scan_number(const char *text, hr_decimal *number);

enum { HR_SAFE_DIGITS = 19, HR_SCAN_SLACK = 8 }; /* that always fit 64 bits; bytes that are read past a number */

/* Appends the digits at `text` to `*value`, and returns their end. It takes eight at a time, in one word, so that
 * no branch depends on their count (Lemire, Softw. Pract. Exp. 51, 2021). */
static inline const char *hr_scan_digits(const char *text, uint64_t *value)
{
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (int n = 8; n == 8; text += n) {
        uint64_t word;
        memcpy(&word, text, sizeof word);
        word = le64toh(word) ^ 0x3030303030303030;
        uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080; /* bytes above 9 */
        n = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * n) << (32 - 4 * n);
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
        *value = *value * tens[n] + (uint32_t)(word * 10000 + (word >> 32));
    }
    return text;
}

/* A number as printf writes it, in few enough digits, and with this decimal mark or none. Returns its end, or NULL if
 * there is no such number. */
static inline const char *hr_scan_plain_number(const char *text, char mark, hr_decimal *number)
{
    *number = (hr_decimal){.is_negative = *text == '-'};
    const char *first = text += number->is_negative;
    for (; *text >= '0' && *text <= '9'; text++)
        number->digits = 10 * number->digits + (uint64_t)(*text - '0');
    long n_digits = number->digits || text - first > 1 ? text - first : 0;
    if (text == first)
        return NULL;
    if (mark && *text == mark) {
        first = text + 1;
        text = hr_scan_digits(first, &number->digits);
        number->exponent = (int)(first - text);
        n_digits += text - first;
    }
    if ((*text | ' ') == 'e') {
        bool is_small = text[1] == '-';
        uint64_t power = 0;
        first = text + 1 + (is_small || text[1] == '+');
        text = hr_scan_digits(first, &power);
        if (text == first || text - first > 3)
            return NULL;
        number->exponent += is_small ? -(int)power : (int)power;
    }
    return n_digits <= HR_SAFE_DIGITS ? text : NULL;
}

/* False if it is not a whole number of 64 bits. */
bool hr_decimal_magnitude(const hr_decimal *number, uint64_t *magnitude);

/* The nearest value, which is infinite if it is too large. */
double hr_decimal_double(const hr_decimal *number);
float hr_decimal_float(const hr_decimal *number);

enum { HR_NUMBER_BYTES = 32 };

/* These write text that reads back exactly, and return its end. They may overwrite HR_NUMBER_BYTES. */
char *hr_print_unsigned(char *text, uint64_t value);
char *hr_print_signed(char *text, int64_t value);
char *hr_print_float(char *text, float value);
char *hr_print_double(char *text, double value);

#endif
