/* libc does the hard cases. The usual ones need one exact operation (Clinger, PLDI 1990), and are ten times as fast. */
#include "io/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_POWERS = 22 };
static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *scan_exponent(const char *text, int *exponent)
{
    bool is_negative = *text == '-';
    text += is_negative || *text == '+';
    if (!is_digit(*text))
        return NULL;
    int value = 0;
    for (; is_digit(*text); text++)
        value = value < 100000 ? 10 * value + (*text - '0') : value;
    *exponent += is_negative ? -value : value;
    return text;
}

bool hr_scan_number(const char *text, hr_decimal *number)
{
    while (*text == ' ')
        text++;
    hr_decimal found = {.is_negative = *text == '-'};
    text += found.is_negative || *text == '+';
    bool has_digit = false, is_full = false;
    for (;; text++) {
        if ((*text == '.' || *text == ',') && !found.mark) {
            found.mark = *text;
            continue;
        }
        if (!is_digit(*text))
            break;
        unsigned digit = (unsigned)(*text - '0');
        has_digit = true;
        is_full = is_full || (found.digits >= UINT64_MAX / 10 && found.digits > (UINT64_MAX - digit) / 10);
        found.digits = is_full ? found.digits : 10 * found.digits + digit;
        found.is_rounded |= is_full && digit;
        found.exponent += is_full - (found.mark != 0);
    }
    if ((*text | ' ') == 'e' || (*text | ' ') == 'd')
        text = scan_exponent(text + 1, &found.exponent);
    else if ((*text == '+' || *text == '-') && found.mark && strlen(text) == 4)
        text = scan_exponent(text, &found.exponent);
    while (text && *text == ' ')
        text++;
    if (number)
        *number = found;
    return has_digit && text && !*text;
}

bool hr_decimal_magnitude(const hr_decimal *number, uint64_t *magnitude)
{
    uint64_t value = number->digits;
    for (int i = number->exponent; i < 0 && value; i++, value /= 10)
        if (value % 10)
            return false;
    for (int i = number->exponent; i > 0 && value; i--)
        if (__builtin_mul_overflow(value, 10, &value))
            return false;
    *magnitude = value;
    return !number->is_rounded;
}

static double scale(double value, int exponent)
{
    return exponent < 0 ? value / powers[-exponent] : value * powers[exponent];
}

static bool is_easy(const hr_decimal *number)
{
    return number->digits >> 53 == 0 && abs(number->exponent) <= EXACT_POWERS;
}

/* With no decimal point, the locale does not matter. */
static const char *spell(char text[48], const hr_decimal *number)
{
    snprintf(text, 48, "%" PRIu64 "%de%d", number->digits, number->is_rounded, number->exponent - 1);
    return text;
}

double hr_decimal_double(const hr_decimal *number)
{
    char text[48];
    double value =
        is_easy(number) ? scale((double)number->digits, number->exponent) : strtod(spell(text, number), NULL);
    return number->is_negative ? -value : value;
}

/* Such a double would be rounded twice on its way to a float. */
static bool lies_between_floats(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0x1FFFFFFF) == 0x10000000;
}

/* Whether the few rounding errors of a double could carry it over the middle between two floats. */
static bool is_near_middle(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0x1FFFFFFF) - (0x10000000 - 4) <= 8;
}

float hr_decimal_float(const hr_decimal *number)
{
    char text[48];
    bool has_power = abs(number->exponent) <= EXACT_POWERS;
    double near = has_power ? scale((double)number->digits, number->exponent) : 0;
    float value = has_power && !is_near_middle(near) ? (float)near : strtof(spell(text, number), NULL);
    return copysignf(value, (float)-(int)number->is_negative); /* a branch on the sign would often be guessed wrong */
}

char *hr_print_unsigned(char *text, uint64_t value)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    return mempcpy(text, first, (size_t)(digits + sizeof digits - first));
}

char *hr_print_signed(char *text, int64_t value)
{
    *text = '-';
    return value < 0 ? hr_print_unsigned(text + 1, -(uint64_t)value) : hr_print_unsigned(text, (uint64_t)value);
}

/* Lays out digits * 10^exponent as %g does. */
static char *print_decimal(char *text, uint64_t digits, int exponent)
{
    for (; digits % 10 == 0; exponent++)
        digits /= 10;
    char figures[20];
    int n = (int)(hr_print_unsigned(figures, digits) - figures), order = n + exponent - 1;
    bool is_plain = order >= -4 && order < 9;
    int before_point = is_plain ? order + 1 : 1;
    for (int i = before_point < 1 ? before_point - 1 : 0; i < n || i < before_point; i++) {
        if (i == before_point)
            *text++ = '.';
        *text++ = (char)(i >= 0 && i < n ? figures[i] : '0');
    }
    if (is_plain)
        return text;
    text = stpcpy(text, order < 0 ? "e-" : "e+");
    *text = '0';
    return hr_print_unsigned(text + (abs(order) < 10), (uint64_t)abs(order));
}

static char *print_with_libc(char *text, int digits, double value)
{
    char *end = text + snprintf(text, HR_NUMBER_BYTES, "%.*g", digits, value), *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    return end;
}

char *hr_print_float(char *text, float value)
{
    double size = fabs((double)value);
    if (value == 0)
        return stpcpy(text, signbit(value) ? "-0" : "0");
    if (!(size > 1e-13 && size < 1e22))
        return print_with_libc(text, 9, value);
    *text = '-';
    text += value < 0;
    /* From six digits or seven, by the binary exponent, to the nine or ten that always suffice. */
    for (int exponent = (ilogb(size) * 1233 + 4096 * 20) / 4096 - 25;; exponent--) {
        uint64_t digits = (uint64_t)(scale(size, -exponent) + 0.5);
        double back = scale((double)digits, exponent);
        if (digits >= 100000000 || ((float)back == (float)size && !lies_between_floats(back)))
            return print_decimal(text, digits, exponent);
    }
}

char *hr_print_double(char *text, double value)
{
    char *end = print_with_libc(text, 15, value);
    hr_decimal back;
    return hr_scan_number(text, &back) && hr_decimal_double(&back) == value ? end : print_with_libc(text, 17, value);
}
