/* What the examples of hepreco/tools.h share. */
#ifndef TOOL_CHECK_H
#define TOOL_CHECK_H

#include <hepreco/tools.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(hepreco_status status, const hepreco_request *request)
{
    if (status == HEPRECO_OK)
        return;
    fprintf(stderr, "%s\n", hepreco_request_message(request));
    exit(EXIT_FAILURE);
}

static inline bool print_notice(void *context, const hepreco_notice *notice)
{
    (void)context;
    if (notice->kind != HEPRECO_PROGRESS)
        fprintf(stderr, "%s\n", notice->text);
    return true; /* false would stop the tool */
}

/* Both lists end with NULL. `settings` has a key, its value, the next key, and so on. */
static inline hepreco_request *make_request(const char *chain, const char *const *inputs, const char *const *settings)
{
    hepreco_request *request;
    if (hepreco_request_create(&request, chain))
        exit(EXIT_FAILURE);
    hepreco_request_listen(request, print_notice, NULL);
    for (; *inputs; inputs++)
        check(hepreco_request_add_input(request, *inputs), request);
    for (; *settings; settings += 2)
        check(hepreco_request_set(request, settings[0], settings[1]), request);
    return request;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_INPUT ((const char *const[]){NULL})

#endif
