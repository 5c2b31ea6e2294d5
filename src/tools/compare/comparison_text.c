/* Prints the JSON of a comparison for people. */
#include "io/number.h"
#include "tools/compare/differences.h"
#include "tools/json.h"

#include <stdio.h>
#include <string.h>

enum { MOST_IN_LIST = 16, MOST_VALUES = 4 };

/* A file's own text must not steer the terminal. */
static void print_text(const char *text)
{
    for (; *text; text++)
        putchar((unsigned char)*text < ' ' ? '?' : *text);
}

static void print_scalar(const json_t *value)
{
    char digits[HR_NUMBER_BYTES + 1];
    double real = json_real_value(value);
    if (json_is_integer(value))
        *hr_print_signed(digits, json_integer_value(value)) = '\0';
    else
        *((float)real == real ? hr_print_float(digits, (float)real) : hr_print_double(digits, real)) = '\0';
    print_text(json_is_string(value) ? json_string_value(value) : digits);
}

static void print_value(const json_t *value, const char *separator)
{
    if (!json_is_array(value))
        print_scalar(value);
    for (size_t i = 0; i < json_array_size(value) && i < MOST_IN_LIST; i++) {
        fputs(i ? separator : "", stdout);
        print_scalar(json_array_get(value, i));
    }
    if (json_array_size(value) > MOST_IN_LIST)
        printf(" and %zu more", json_array_size(value) - MOST_IN_LIST);
}

static void print_changed_value(const json_t *value)
{
    const json_t *ulps = json_object_get(value, "ulps"), *sigmas = json_object_get(value, "sigmas");
    print_text(hr_json_string(value, "column"));
    fputs(" is ", stdout);
    print_value(json_object_get(value, "a"), " ");
    fputs(" in A, ", stdout);
    print_value(json_object_get(value, "b"), " ");
    fputs(" in B", stdout);
    if (json_is_real(ulps))
        printf(": %.6g ULP", json_real_value(ulps));
    if (json_is_real(sigmas))
        printf(", %.2g sigma", json_real_value(sigmas));
}

static void print_example(const json_t *example)
{
    const char *key, *kind = hr_json_string(example, "kind"), *opening = " (";
    json_t *value, *values = json_object_get(example, "values");
    printf("event %lld", hr_json_count(example, "event"));
    json_object_foreach (json_object_get(example, "object"), key, value) {
        printf(", %s ", key);
        print_value(value, " ");
    }
    for (int side = 0; side < 2; side++) {
        json_int_t line = hr_json_count(example, side ? "line_b" : "line_a");
        if (line)
            printf("%sline %lld of %c", opening, line, "AB"[side]), opening = ", ";
    }
    fputs(opening[0] == ',' ? ")" : "", stdout);
    puts(strcmp(kind, "missing") == 0 ? " is missing from B" : strcmp(kind, "extra") == 0 ? " is extra in B" : ":");
    for (size_t i = 0; i < json_array_size(values) && i < MOST_VALUES; i++) {
        fputs("      ", stdout);
        print_changed_value(json_array_get(values, i));
        putchar('\n');
    }
    if (json_array_size(values) > MOST_VALUES)
        printf("      and %zu more\n", json_array_size(values) - MOST_VALUES);
}

static void print_columns(const json_t *columns)
{
    size_t i, n_printed = 0;
    json_t *column;
    json_array_foreach (columns, i, column) {
        if (!hr_json_count(column, "unequal"))
            continue;
        if (!n_printed++)
            printf("  %9s %9s %10s %10s %10s %10s  %s\n", "unequal", "beyond", "max abs.", "max rel.", "max ULP",
                   "max sigma", "column (tolerance)");
        printf("  %9lld %9lld", hr_json_count(column, "unequal"), hr_json_count(column, "beyond"));
        for (int m = 0; m < HR_N_MEASURES; m++) {
            const json_t *size = json_object_get(column, hr_measure_names[m]);
            if (json_is_real(size))
                printf(m == HR_ULPS ? " %10.4g" : " %10.2g", json_real_value(size));
            else
                printf(" %10s", "-");
        }
        fputs("  ", stdout);
        print_text(hr_json_string(column, "column"));
        printf(" (%s)\n", hr_json_string(column, "tolerance"));
    }
}

static void print_names(const char *before, const json_t *names)
{
    if (!json_array_size(names))
        return;
    fputs(before, stdout);
    print_value(names, ", ");
    putchar('\n');
}

static void print_table(const json_t *table)
{
    printf("%s: %lld matched", hr_json_string(table, "stage"), hr_json_count(table, "matched"));
    if (json_is_true(json_object_get(table, "identical")))
        puts(", identical");
    else
        printf(", %lld of them beyond the tolerances; %lld missing from B, %lld extra in B\n",
               hr_json_count(table, "different"), hr_json_count(table, "missing"), hr_json_count(table, "extra"));
    if (hr_json_count(table, "rejected"))
        printf("  left out: %lld rejected tracks, which only one side lists\n", hr_json_count(table, "rejected"));
    print_names("  not compared, only in A: ", json_object_get(table, "only_in_a"));
    print_names("  not compared, only in B: ", json_object_get(table, "only_in_b"));
    print_names("  not compared, as they number the rows of a table that is not there: ",
                json_object_get(table, "untranslated"));
    print_columns(json_object_get(table, "columns"));
    size_t i;
    json_t *example;
    json_array_foreach (json_object_get(table, "examples"), i, example) {
        fputs("  ", stdout);
        print_example(example);
    }
}

static void print_refusals(const json_t *refusals)
{
    for (size_t i = 0; i < json_array_size(refusals) && i < MOST_IN_LIST; i++) {
        const json_t *one = json_array_get(refusals, i);
        printf("left out: %s refused event %lld", hr_json_string(one, "in"), hr_json_count(one, "event"));
        if (json_object_get(one, "rof"))
            printf(", ROF %lld", hr_json_count(one, "rof"));
        putchar('\n');
    }
    if (json_array_size(refusals) > MOST_IN_LIST)
        printf("and %zu more refusals, which --json lists\n", json_array_size(refusals) - MOST_IN_LIST);
}

static void print_agreement(const json_t *comparison)
{
    bool has_other_columns = false;
    size_t i;
    json_t *table;
    json_array_foreach (json_object_get(comparison, "stages"), i, table)
        has_other_columns |= json_array_size(json_object_get(table, "only_in_a")) ||
                             json_array_size(json_object_get(table, "only_in_b"));
    if (!json_is_true(json_object_get(comparison, "complete")))
        puts("\nThey differ in their columns, so those named above could not be compared. To do without them, name "
             "them with --ignore, or give --columns common.");
    else
        printf("\nThey %s%s%s.\n",
               json_is_true(json_object_get(comparison, "identical")) ? "are the same" : "agree within the tolerances",
               has_other_columns ? ", in the columns that both have" : "",
               json_array_size(json_object_get(comparison, "refused")) ? ", but for what was refused" : "");
}

void hr_print_comparison(const json_t *comparison)
{
    const json_t *first = json_object_get(comparison, "first_difference");
    size_t i;
    json_t *table;
    json_array_foreach (json_object_get(comparison, "stages"), i, table)
        print_table(table);
    print_names("stages only in A: ", json_object_get(comparison, "only_in_a"));
    print_names("stages only in B: ", json_object_get(comparison, "only_in_b"));
    print_refusals(json_object_get(comparison, "refused"));
    if (json_is_object(first)) {
        printf("\nThey differ, first in the stage %s: ", hr_json_string(first, "stage"));
        print_example(first);
    } else {
        print_agreement(comparison);
    }
}
