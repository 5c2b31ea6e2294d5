/* `hepreco ecal-id`. */
#include "hepreco/ecal_id.h"
#include "cli/messages.h"
#include "ecal/tools/frontend.h"

#include <argp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BARREL = 256, ENDCAP, INDEX, ALL };

typedef struct {
    bool prints, has_header;
} lookup;

static void print_crystal(lookup *run, uint32_t id)
{
    if (!run->prints)
        return;
    if (!run->has_header)
        puts("id,subdet,ieta_or_ix,iphi_or_iy,zside,hashed_index,laser_region");
    run->has_header = true;
    bool in_barrel = hepreco_ecal_is_barrel(id);
    printf("%" PRIu32 ",%d,%d,%d,%d,%" PRId32 ",%d\n", id, in_barrel ? 1 : 2,
           in_barrel ? hepreco_ecal_ieta(id) : hepreco_ecal_ix(id),
           in_barrel ? hepreco_ecal_iphi(id) : hepreco_ecal_iy(id), hepreco_ecal_zside(id),
           hepreco_ecal_hashed_index(id), hepreco_ecal_laser_region(id));
}

/* Exactly n numbers with commas between them, decimal or with 0x. No id or coordinate is beyond an int. */
static bool read_numbers(const char *text, int n, int *numbers)
{
    for (int i = 0; i < n; i++) {
        char *end;
        long long number = strtoll(text, &end, strpbrk(text, "xX") ? 0 : 10);
        if (end == text || *end != (i < n - 1 ? ',' : '\0') || number < INT32_MIN || number > INT32_MAX)
            return false;
        numbers[i] = (int)number;
        text = end + 1;
    }
    return true;
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    int numbers[3];
    uint32_t id;
    const char *rule;
    switch (key) {
    case ARGP_KEY_ARG:
        id = read_numbers(value, 1, numbers) ? (uint32_t)numbers[0] : 0;
        rule = "an id is a number such as 838904321 or 0x3200aa01";
        break;
    case BARREL:
        id = read_numbers(value, 2, numbers) ? hepreco_ecal_barrel_id(numbers[0], numbers[1]) : 0;
        rule = "IETA,IPHI are -85 to 85 without 0, and 1 to 360";
        break;
    case ENDCAP:
        id = read_numbers(value, 3, numbers) ? hepreco_ecal_endcap_id(numbers[0], numbers[1], numbers[2]) : 0;
        rule = "IX,IY are 1 to 100 within the ring, and ZSIDE is 1 or -1";
        break;
    case INDEX:
        id = read_numbers(value, 1, numbers) ? hepreco_ecal_id_at(numbers[0]) : 0;
        rule = "an index is from 0 to 75847";
        break;
    case ALL:
        for (int32_t index = 0; index < HEPRECO_ECAL_CRYSTALS; index++)
            print_crystal(state->input, hepreco_ecal_id_at(index));
        return 0;
    case ARGP_KEY_END:
        if (state->argc < 2)
            argp_error(state, "name a crystal");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    if (hepreco_ecal_is_valid(id))
        print_crystal(state->input, id);
    else
        argp_error(state, "%s is no ECAL crystal: %s", value, rule);
    return 0;
}

int hr_ecal_id_command(int argc, char **argv)
{
    static const struct argp_option flags[] = {
        {"barrel", BARREL, "IETA,IPHI", 0, "a crystal of the barrel", 0},
        {"endcap", ENDCAP, "IX,IY,ZSIDE", 0, "a crystal of an endcap", 0},
        {"index", INDEX, "N", 0, "the hashed index, plus 61200 in the endcaps", 0},
        {"all", ALL, NULL, 0, "every crystal", 0},
        {0}};
    const struct argp command = {.options = flags,
                                 .parser = parse,
                                 .args_doc = "[ID...]",
                                 .doc = "Prints crystals' ids, coordinates, hashed indices and laser regions as CSV."
                                        "\vExample:\n  hepreco ecal-id 838904321 --barrel -85,2 --endcap 41,1,-1"};
    argv[0] = "hepreco ecal-id";
    argp_err_exit_status = HR_EXIT_USAGE;
    for (int prints = 0; prints < 2; prints++) /* nothing is printed unless all are valid */
        argp_parse(&command, argc, argv, ARGP_IN_ORDER, NULL, &(lookup){.prints = prints});
    return HR_EXIT_DONE;
}
