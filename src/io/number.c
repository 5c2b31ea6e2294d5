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

static const uint64_t eight_zeros = 0x3030303030303030;

/* The eight digits of a value below 10^8, one in each byte, the first in the lowest. */
static uint64_t spread_digits(uint64_t value)
{
    uint64_t word = value / 10000 | value % 10000 << 32;
    uint64_t high = (word * 10486 >> 20) & 0x0000007F0000007F; /* each half divided by 100 */
    word = high | (word - 100 * high) << 16;
    high = (word * 103 >> 10) & 0x000F000F000F000F; /* each quarter by 10 */
    return high | (word - 10 * high) << 8;
}

static void put_digits(char *text, uint64_t word)
{
    word = htole64(word | eight_zeros);
    memcpy(text, &word, sizeof word);
}

char *hr_print_unsigned(char *text, uint64_t value)
{
    if (value >= 100000000) {
        text = hr_print_unsigned(text, value / 100000000);
        put_digits(text, spread_digits(value % 100000000));
        return text + 8;
    }
    uint64_t word = spread_digits(value);
    int n_zeros = __builtin_ctzll(word | 1ULL << 56) / 8;
    put_digits(text, word >> 8 * n_zeros);
    return text + 8 - n_zeros;
}

char *hr_print_signed(char *text, int64_t value)
{
    *text = '-';
    return hr_print_unsigned(text + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Lays out digits * 10^exponent as %g does, for six to nine digits. */
static char *print_decimal(char *text, uint32_t digits, int exponent)
{
    static const uint32_t to_nine[] = {1000, 100, 10, 1};
    int beyond_six = (digits >= 1000000) + (digits >= 10000000) + (digits >= 100000000);
    int order = exponent + 5 + beyond_six;
    digits *= to_nine[beyond_six];
    uint64_t rest = spread_digits(digits % 100000000); /* after the first digit */
    int n_rest = rest ? 8 - __builtin_clzll(rest) / 8 : 0;
    bool is_plain = order >= -4 && order < 9, is_small = is_plain && order < 0;
    int before_point = is_plain && !is_small ? order : 0; /* of the rest */
    put_digits(text, 0);
    text[1] = '.';
    text += is_small * (1 - order);
    *text++ = (char)('0' + digits / 100000000);
    put_digits(text, rest);
    int point = is_small ? 8 : before_point; /* past the end, if the point came first */
    text[point] = '.';
    put_digits(text + point + 1, rest >> 4 * point >> 4 * point);
    text += n_rest > before_point ? n_rest + !is_small : before_point;
    if (is_plain)
        return text;
    const char power[] = {'e', order < 0 ? '-' : '+', (char)('0' + abs(order) / 10), (char)('0' + abs(order) % 10)};
    return mempcpy(text, power, sizeof power);
}

static char *print_with_libc(char *text, int digits, double value)
{
    char *end = text + snprintf(text, HR_NUMBER_BYTES, "%.*g", digits, value), *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    return end;
}

/* Adds digits, from 10^exponent down, until they read back as the float. Nine always do. */
static char *print_by_trial(char *text, double size, int exponent)
{
    for (;; exponent--) {
        uint32_t digits = (uint32_t)(scale(size, -exponent) + 0.5);
        double back = scale(digits, exponent);
        uint64_t bits;
        memcpy(&bits, &back, sizeof bits);
        bool is_halfway = (bits & 0x1FFFFFFF) == 0x10000000; /* between two floats, and so rounded twice */
        if (digits >= 100000000 || ((float)back == (float)size && !is_halfway))
            return print_decimal(text, digits, exponent);
    }
}

char *hr_print_float(char *text, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    double size = fabs((double)value);
    if (value == 0)
        return stpcpy(text, signbit(value) ? "-0" : "0");
    if (!(size > 1e-13 && size < 1e22))
        return print_with_libc(text, 9, value);
    *text = '-';
    text += bits >> 31;
    int binary = (int)(bits >> 23 & 0xFF) - 127;
    int exponent = (binary * 1233 + 4096 * 20) / 4096 - 25; /* leaves six digits or seven */
    if (exponent > 0 || !(bits << 9))                       /* a power of two has a nearer neighbour below */
        return print_by_trial(text, size, exponent);

    /* Digits read back if they are off by less than half the gap to the next float. That needs no division or branch.
     */
    uint64_t half_gap_bits = (uint64_t)(binary - 24 + 1023) << 52;
    double half_gap, closest = 1;
    memcpy(&half_gap, &half_gap_bits, sizeof half_gap);
    unsigned enough = 1 << 3;
#pragma GCC unroll 3
    for (int more = 0; more < 3; more++) {
        double scaled = size * powers[more - exponent], whole = scaled + 0x1p52 - 0x1p52;
        double margin = half_gap * powers[more - exponent] - fabs(whole - scaled);
        enough |= (unsigned)(margin > 0) << more;
        closest = fabs(margin) < closest ? fabs(margin) : closest;
    }
    if (closest < 1e-6) /* rounding errors decide */
        return print_by_trial(text, size, exponent);
    exponent -= __builtin_ctz(enough);
    return print_decimal(text, (uint32_t)(size * powers[-exponent] + 0.5), exponent);
}

char *hr_print_double(char *text, double value)
{
    char *end = print_with_libc(text, 15, value);
    hr_decimal back;
    return hr_scan_number(text, &back) && hr_decimal_double(&back) == value ? end : print_with_libc(text, 17, value);
}
