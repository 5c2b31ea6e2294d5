/* Each allocation of each chain fails in turn, on the host and on the device. */
#include "../samples.h"

#include "chain/chain.h"

typedef struct {
    const hr_device_calls *device;
    int calls, live, fails_from;
} ledger;

static void *allocate(void *context, size_t bytes, int device)
{
    ledger *book = context;
    if (book->calls++ >= book->fails_from)
        return NULL;
    book->live++;
    return device == HEPRECO_HOST ? aligned_alloc(64, bytes) : book->device->allocate(NULL, bytes, device);
}

static void release(void *context, void *memory, int device)
{
    ledger *book = context;
    book->live--;
    if (device == HEPRECO_HOST)
        free(memory);
    else
        book->device->release(NULL, memory, device);
}

static void fail_in_turn(int which, const char *device)
{
    sample made = make_sample(which, 1, NULL);
    hepreco_chain *expected = chain_for(&made, "threads=1"), *chain = chain_for(&made, "threads=1");
    assert_ok(expected, run_sample(expected, &made));
    assert_ok(chain, hepreco_set(chain, "device", device));
    assert_ok(chain, hepreco_prepare(chain));
    ledger book = {.device = chain->backend->calls};
    hepreco_status status = HEPRECO_ERR_MEMORY;
    for (int n = 0; status != HEPRECO_OK; n++) {
        assert_ok(chain, hepreco_set_allocator(chain, allocate, release, &book));
        cr_assert_eq(book.live, 0, "%s: a leak after failure %d", made.input, n);
        book.calls = 0;
        book.fails_from = n;
        status = run_sample(chain, &made);
        cr_assert(status == HEPRECO_ERR_MEMORY || (status == HEPRECO_OK && n > 2), "%s", hepreco_message(chain));
        book.fails_from = INT32_MAX;
        assert_ok(chain, run_sample(chain, &made));
        assert_same_results(expected, chain, "after a failure");
    }
    assert_ok(chain, run_sample(chain, &made));
    int calls = book.calls;
    assert_ok(chain, run_sample(chain, &made));
    cr_assert_eq(book.calls, calls, "%s: a run in the steady state allocates", made.input);
    hepreco_chain_destroy(chain);
    cr_assert_eq(book.live, 0);
    hepreco_chain_destroy(expected);
    free_sample(&made);
}

Test(allocation, may_fail_on_the_cpu)
{
    for (int which = 0; which < N_SAMPLES; which++)
        fail_in_turn(which, "cpu");
}

Test(allocation, may_fail_on_the_device)
{
    const char *device = getenv("HEPRECO_DEVICE");
    if (!device || !device[0])
        cr_skip_test("no device");
    for (int which = 0; which < N_SAMPLES; which++)
        fail_in_turn(which, device);
}
