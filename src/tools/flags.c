/* The flags that tools share, and the one place where a request's flags are read. */
#include "io/hdf5_files.h"
#include "io/record.h"
#include "tools/command.h"

#include <fnmatch.h>
#include <string.h>

enum {
    WRITES = HR_RECONSTRUCT | HR_SIMULATE,
    HAS_OPTIONS = HR_MAKES_EVENTS | HR_SCORE | HR_LIST_OPTIONS | HR_STUDY,
    RUNS_ANYWHERE = HR_RUNS | HR_SELFTEST
};

// clang-format off
static const hr_flag common_flags[] = {
    {{"output", "DIR", "write the tables to this folder", 1, 'o'}, WRITES, HR_PLAIN_FLAG},
    {{"format", "csv|hdf5", "their format; `python -m hepreco` also has parquet and root", 1, 0}, WRITES, HR_PLAIN_FLAG},
    {{"stop-after", "STAGE", "end with this stage's table", 1, 0}, HR_RUNS, HR_PLAIN_FLAG},
    {{"dump", "STAGE|all", "write these stages' tables too", 1, 0}, HR_RUNS, HR_OPTION_FLAG},
    {{"resume", NULL, "go on where a stopped run of this command ended", 1, 0}, HR_RECONSTRUCT, HR_PLAIN_FLAG},
    {{"repeat", "FILE", "repeat the run of a run.json or an HDF5 table", 1, 0}, WRITES, HR_PLAIN_FLAG},
    {{"renumber", NULL, "number the events of all inputs 0, 1, ...", 1, 0}, HR_RECONSTRUCT, HR_PLAIN_FLAG},
    {{"detector", "NAME|FILE", "a built-in detector or a JSON description", 2, 0}, HAS_OPTIONS, HR_OPTION_FLAG},
    {{"preset", "NAME", "one of its sets of cuts (default: tuned, our best physics)", 2, 0},
     HAS_OPTIONS, HR_OPTION_FLAG},
    {{"algebra", "inline|lapack", "the fits' matrix algebra", 2, 0}, HR_RUNS, HR_OPTION_FLAG},
    {{"plugin", "FILE", "a shared library that adds or replaces stages", 2, 0}, HR_RUNS | HR_STUDY, HR_INPUT_FLAG},
    {{"set", "KEY=VALUE", "any option that `hepreco options` lists", 2, 0}, HAS_OPTIONS | HR_SELFTEST, HR_PLAIN_FLAG},
    {{"threads", "N", "CPU threads (default: OpenMP's setting)", 3, 0},
     HR_MAKES_EVENTS | HR_STUDY | HR_SELFTEST, HR_OPTION_FLAG},
    {{"device", "cpu|host|gpu[:N,...]", "where the stages run", 3, 0}, RUNS_ANYWHERE, HR_OPTION_FLAG},
    {{"isa", "auto|base|v3|v4|neon", "the CPU's instruction set", 3, 0}, RUNS_ANYWHERE, HR_OPTION_FLAG},
    {{"batch", "N", "events that a thread or stream takes at once", 3, 0}, RUNS_ANYWHERE, HR_OPTION_FLAG},
    {{"max-memory", "BYTES", "limit on the working memory, such as 2G", 3, 0}, HR_RUNS, HR_OPTION_FLAG},
    {{"events", "N", "events to simulate, or the most to read", 4, 0}, WRITES | HR_STUDY, HR_PLAIN_FLAG},
    {{"events", "N", "events in a pass (default: enough to fill the processor)", 4, 0}, HR_BENCH, HR_PLAIN_FLAG},
    {{"seed", "N", "of the simulation (default: 1)", 4, 0}, HR_MAKES_EVENTS | HR_STUDY, HR_PLAIN_FLAG},
    {{"json", NULL, "print the report as JSON", 5, 0}, RUNS_ANYWHERE | HR_SCORE | HR_STUDY, HR_PLAIN_FLAG},
    {{"quiet", NULL, "print no notes and no progress", 5, 'q'}, HAS_OPTIONS, HR_PLAIN_FLAG},
    {.tools = 0}};
// clang-format on

static bool is_listed(const hr_flag *flag) { return flag && (flag->shown.name || flag->shown.help); }

static bool has_key(const hr_flag *flag, const char *key)
{
    const char *name = flag->shown.name;
    for (; name && *name && (*name == *key || (*name == '-' && *key == '_')); name++)
        key++;
    return name && !*name && !*key;
}

enum { MOST_FLAGS = 64 };

typedef struct {
    const hr_flag *at[MOST_FLAGS];
    int n;
} flag_list;

static const hr_flag *find_flag(const flag_list *list, const char *key)
{
    for (int i = 0; i < list->n; i++)
        if (has_key(list->at[i], key))
            return list->at[i];
    return NULL;
}

/* Those for any of these tools, or all if that is 0. Several chains may have a flag of one name. */
static void add_flags(flag_list *list, const hr_flag *flag, unsigned tools)
{
    for (; is_listed(flag) && list->n < MOST_FLAGS; flag++)
        if ((!tools || flag->tools & tools) && !(flag->shown.name && find_flag(list, flag->shown.name)))
            list->at[list->n++] = flag;
}

static flag_list flags_of(const hr_command *command, const hr_chain_tools *chain)
{
    flag_list list = {0};
    add_flags(&list, command->flags, 0);
    if (!command->kind)
        return list;
    add_flags(&list, common_flags, command->kind);
    for (const hr_chain_tools *const *tools = hr_all_chain_tools; *tools; tools++)
        if (!chain || chain == *tools)
            add_flags(&list, (*tools)->flags, command->kind);
    return list;
}

const hepreco_flag *hepreco_flag_at(const char *tool, const char *chain, int index)
{
    const hr_command *command = tool ? hr_find_command(tool) : NULL;
    flag_list list = command ? flags_of(command, chain ? hr_find_chain_tools(chain) : NULL) : (flag_list){0};
    for (int i = 0; i < list.n; i++)
        if (list.at[i]->shown.help && index-- == 0) /* one with no help is for the API alone */
            return &list.at[i]->shown;
    return NULL;
}

static hepreco_status sort_settings(hepreco_request *copy, const hepreco_request *given, const hr_command *command,
                                    hr_error *error)
{
    flag_list own = flags_of(command, given->tools), of_any_chain = flags_of(command, NULL);
    for (int i = 0; i < given->settings.n; i++) {
        hr_setting setting = given->settings.at[i];
        const hr_flag *flag = setting.is_option ? NULL : find_flag(&own, setting.key);
        if (!flag && !setting.is_option && find_flag(&of_any_chain, setting.key) &&
            !hr_find_option(given->tools->kind->options, setting.key))
            return hr_fail(error, HEPRECO_ERR_USAGE, "this chain takes no --%s", setting.key);
        if (!flag && !command->kind)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s takes no '%s'", command->shown.name, setting.key);
        bool is_on = true;
        if (flag && !flag->shown.value)
            HR_TRY(hr_parse_flag(setting.value, (hr_option){.key = setting.key, .type = HR_FLAG}, &is_on, error));
        setting.value = is_on ? setting.value : NULL;
        setting.is_input = flag && flag->role == HR_INPUT_FLAG;
        hr_settings *list = flag && flag->role != HR_OPTION_FLAG ? &copy->flags : &copy->settings;
        list->at[list->n++] = setting;
    }
    return HEPRECO_OK;
}

static hepreco_status read_common_flags(hepreco_request *copy, hr_error *error)
{
    const char *format = hr_flag_value(copy, "format");
    while (format && copy->format < HR_N_FORMATS && strcmp(format, hr_format_names[copy->format]) != 0)
        copy->format++;
    copy->stop_after = hr_flag_value(copy, "stop_after");
    copy->repeat = hr_flag_value(copy, "repeat");
    copy->resume = hr_flag_value(copy, "resume");
    copy->renumber = hr_flag_value(copy, "renumber");
    if (copy->format == HR_N_FORMATS)
        return hr_fail(error, HEPRECO_ERR_USAGE, "the format must be csv, hdf5, parquet or root, not '%s'", format);
    if (copy->format > HR_HDF5 && !copy->formats)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "--format %s needs Python: give the same arguments to `python -m hepreco`", format);
    if (copy->format == HR_HDF5)
        HR_TRY(hr_need_hdf5(error));
    HR_TRY(hr_parse_whole_flag(hr_flag_value(copy, "events"), "--events", 0, HR_MOST_EVENTS, &copy->events, error));
    return hr_parse_whole_flag(hr_flag_value(copy, "seed"), "--seed", 0, HR_GREATEST_SEED, &copy->seed, error);
}

/* A JSON file as the only input is a record too. */
static hepreco_status repeat_record(hepreco_request *copy, const char *command, hr_error *error)
{
    if (!copy->repeat && copy->n_inputs == 1 && fnmatch("*.json", copy->inputs[0], 0) == 0) {
        copy->repeat = copy->inputs[0];
        copy->n_inputs = 0;
    }
    if (!copy->repeat)
        return HEPRECO_OK;
    json_t *record = NULL;
    HR_TRY(hr_read_record(copy->repeat, &record, error));
    hepreco_status status = hr_repeat_record(copy, record, copy->repeat, command, error);
    const char *plugin = json_string_value(json_array_get(json_object_get(record, "plugins"), 0));
    if (!status && plugin && !hr_flag_value(copy, "plugin"))
        status = hr_fail(error, HEPRECO_ERR_USAGE,
                         "%s was made with the plug-in %s. A record never loads one: if you trust it, give --plugin",
                         copy->repeat, plugin);
    json_decref(record);
    return status;
}

hepreco_status hr_read_request(hepreco_request *copy, const hepreco_request *given, const hr_command *command,
                               hr_error *error)
{
    *copy = *given;
    copy->settings.n = 0;
    copy->events = copy->seed = -1;
    if (!copy->tools && command->kind & HR_MAKES_EVENTS)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "name a chain first, as in `hepreco %s%s%s`; `hepreco --help` lists them",
                       command->kind == HR_RECONSTRUCT ? "" : command->shown.name,
                       command->kind == HR_RECONSTRUCT ? "" : " ", hr_kinds[0]->name);
    HR_TRY(sort_settings(copy, given, command, error));
    copy->output = hr_flag_value(copy, "output");
    copy->json = hr_flag_value(copy, "json");
    if (command->kind)
        HR_TRY(read_common_flags(copy, error));
    if (command->kind & WRITES)
        HR_TRY(repeat_record(copy, command->kind == HR_SIMULATE ? "simulate" : "reconstruct", error));
    if (copy->tools && copy->tools->complete_request)
        HR_TRY(copy->tools->complete_request(copy, command->kind, error));
    copy->seed = copy->seed < 0 ? 1 : copy->seed;
    return HEPRECO_OK;
}
