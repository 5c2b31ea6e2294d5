/* `hepreco ecal-id`. */
#include "hepreco/ecal_id.h"
#include "ecal/tools/hooks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static hepreco_status add_crystal(const hr_result *result, uint32_t id, hr_error *error)
{
    bool in_barrel = hepreco_ecal_is_barrel(id);
    int subdet = in_barrel ? 1 : 2, first = in_barrel ? hepreco_ecal_ieta(id) : hepreco_ecal_ix(id),
        second = in_barrel ? hepreco_ecal_iphi(id) : hepreco_ecal_iy(id), zside = hepreco_ecal_zside(id),
        index = hepreco_ecal_hashed_index(id), region = hepreco_ecal_laser_region(id);
    fprintf(result->text, "%" PRIu32 ",%d,%d,%d,%d,%d,%d\n", id, subdet, first, second, zside, index, region);
    json_t *row = json_pack("[Iiiiiii]", (json_int_t)id, subdet, first, second, zside, index, region);
    return json_array_append_new(result->json, row) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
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

/* `flag` is "" for an id. */
static hepreco_status look_up(const hr_result *result, const char *flag, const char *value, hr_error *error)
{
    int numbers[3];
    uint32_t id = read_numbers(value, 1, numbers) ? (uint32_t)numbers[0] : 0;
    const char *rule = "an id is a number such as 838904321 or 0x3200aa01";
    if (strcmp(flag, "barrel") == 0) {
        id = read_numbers(value, 2, numbers) ? hepreco_ecal_barrel_id(numbers[0], numbers[1]) : 0;
        rule = "IETA,IPHI are -85 to 85 without 0, and 1 to 360";
    } else if (strcmp(flag, "endcap") == 0) {
        id = read_numbers(value, 3, numbers) ? hepreco_ecal_endcap_id(numbers[0], numbers[1], numbers[2]) : 0;
        rule = "IX,IY are 1 to 100 within the ring, and ZSIDE is 1 or -1";
    } else if (strcmp(flag, "index") == 0) {
        id = read_numbers(value, 1, numbers) ? hepreco_ecal_id_at(numbers[0]) : 0;
        rule = "an index is from 0 to 75847";
    } else if (strcmp(flag, "all") == 0) {
        for (int32_t index = 0; index < HEPRECO_ECAL_CRYSTALS; index++)
            HR_TRY(add_crystal(result, hepreco_ecal_id_at(index), error));
        return HEPRECO_OK;
    }
    return hepreco_ecal_is_valid(id) ? add_crystal(result, id, error)
                                     : hr_fail(error, HEPRECO_ERR_USAGE, "%s is no ECAL crystal: %s", value, rule);
}

/* In the order in which ids and flags were given. The JSON has an array for each line of the text. */
static hepreco_status run_tool(hepreco_request *request, hr_error *error)
{
    if (!request->n_inputs && !request->flags.n)
        return hr_fail(error, HEPRECO_ERR_USAGE, "name a crystal");
    HR_TRY(hr_give_result(request, json_array(), HEPRECO_DONE, error));
    fputs("id,subdet,ieta_or_ix,iphi_or_iy,zside,hashed_index,laser_region\n", request->result->text);
    const hr_setting *flag = request->flags.at, *end = flag + request->flags.n;
    for (int i = 0; i <= request->n_inputs; i++) {
        for (; flag < end && (flag->place <= i || i == request->n_inputs); flag++)
            if (flag->value)
                HR_TRY(look_up(request->result, flag->key, flag->value, error));
        if (i < request->n_inputs)
            HR_TRY(look_up(request->result, "", request->inputs[i], error));
    }
    return HEPRECO_OK;
}

static const hr_flag flags[] = {{.shown = {"barrel", "IETA,IPHI", "a crystal of the barrel", 0, 0}},
                                {.shown = {"endcap", "IX,IY,ZSIDE", "a crystal of an endcap", 0, 0}},
                                {.shown = {"index", "N", "the hashed index, plus 61200 in the endcaps", 0, 0}},
                                {.shown = {"all", NULL, "every crystal", 0, 0}},
                                {.tools = 0}};

const hr_command hr_ecal_id_command = {{"ecal-id", "look up an ECAL crystal", "[ID...]",
                                        "Prints crystals' ids, coordinates, hashed indices and laser regions as CSV."
                                        "\vExample:\n  hepreco ecal-id 838904321 --barrel -85,2 --endcap 41,1,-1"},
                                       0,
                                       flags,
                                       run_tool};
