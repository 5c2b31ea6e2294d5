/* What the tests share. `make check` sets the environment that these read. */
#ifndef HR_TESTS_SUPPORT_H
#define HR_TESTS_SUPPORT_H

#include "hepreco.h"

#include <criterion/criterion.h>
#include <stdbool.h>

#define assert_ok(chain, call) cr_assert_eq(call, HEPRECO_OK, "%s", hepreco_message(chain))

/* The path of a file in $HEPRECO_DATA. The test is skipped if it is not there. Valid until the test ends. */
const char *shared_data(const char *name);

/* A chain with options given as "key=value key=value". */
hepreco_chain *new_chain(const char *kind, const char *options);

/* The option strings that must all give the same bits here: threads, instruction sets, batches, and the device that
 * $HEPRECO_DEVICE names, if any. Ends with NULL. */
const char *const *equivalent_options(void);

void skip_without_lapack(void);

/* Value `row` of a column on the host. */
double cell(const hepreco_table *table, const char *column, int64_t row);

/* Fails unless both have the same events and columns, bit for bit. */
void assert_same_table(const hepreco_table *a, const hepreco_table *b, const char *what);

#endif
