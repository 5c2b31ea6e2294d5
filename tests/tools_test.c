/* hepreco/tools.h, in what the program's tests cannot reach. */
#include "support.h"

#include "hepreco/tools.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define assert_served(request, call) cr_assert_eq(call, HEPRECO_OK, "%s", hepreco_request_message(request))

static char folder[] = "/tmp/hepreco-tools-XXXXXX";

static void enter_folder(void) { cr_assert(mkdtemp(folder) && chdir(folder) == 0); }

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

TestSuite(tools, .init = enter_folder, .fini = remove_folder);

/* Words are "key=value", or inputs. */
static hepreco_request *new_request(const char *chain, const char *words)
{
    hepreco_request *request;
    cr_assert_eq(hepreco_request_create(&request, chain), HEPRECO_OK);
    char text[200];
    snprintf(text, sizeof text, "%s", words);
    for (char *rest, *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        const char *key = strsep(&word, "=");
        assert_served(request,
                      word ? hepreco_request_set(request, key, word) : hepreco_request_add_input(request, key));
    }
    return request;
}

static void run_tool(const char *tool, const char *chain, const char *words, hepreco_outcome expected)
{
    hepreco_request *request = new_request(chain, words);
    assert_served(request, hepreco_run_tool(request, tool));
    cr_assert_eq(hepreco_result_outcome(request), expected, "%s", hepreco_result_text(request));
    hepreco_request_destroy(request);
}

static bool refuse_progress(void *n_calls, const hepreco_notice *notice)
{
    *(int *)n_calls += notice->kind == HEPRECO_PROGRESS;
    return false;
}

Test(tools, a_listener_stops_each_tool_and_nothing_is_written)
{
    run_tool("simulate", "pixel", "events=2 pileup=2 output=sim", HEPRECO_DONE);
    run_tool("reconstruct", "pixel", "sim output=out", HEPRECO_DONE);
    const char *cases[][2] = {{"simulate", "events=2 pileup=2 output=new"},
                              {"reconstruct", "sim output=new"},
                              {"score", "out sim"},
                              {"compare", "out out"},
                              {"explain", "sim"},
                              {"tune", "sim output=new"},
                              {"report", "out json=true"},
                              {"bench", "sim"},
                              {"selftest", ""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        hepreco_request *request = new_request("pixel", cases[i][1]);
        int n_calls = 0;
        hepreco_request_listen(request, refuse_progress, &n_calls);
        cr_assert_eq(hepreco_run_tool(request, cases[i][0]), HEPRECO_ERR_STOPPED, "%s", cases[i][0]);
        cr_assert(n_calls == 1 && !hepreco_result_text(request) && access("new", F_OK) != 0, "%s", cases[i][0]);
        hepreco_request_destroy(request);
    }
}

Test(tools, a_bad_request_names_its_fault)
{
    const char *cases[][4] = {{"reconstruct", NULL, "", "name a chain"},
                              {"reconstruct", "ecal", "modules=m.csv", "takes no --modules"},
                              {"reconstruct", "pixel", "pilup=3", "did you mean 'pileup'"},
                              {"reconstruct", "pixel", "resume=perhaps", "perhaps"},
                              {"reconstruct", "pixel", "set=events=3", "unknown option 'events'"},
                              {"compare", NULL, "a b sigma=1", "takes no 'sigma'"},
                              {"fit", NULL, "", "no tool 'fit'"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        hepreco_request *request = new_request(cases[i][1], cases[i][2]);
        cr_assert_eq(hepreco_run_tool(request, cases[i][0]), HEPRECO_ERR_USAGE, "%s", cases[i][2]);
        cr_assert(strstr(hepreco_request_message(request), cases[i][3]), "%s", hepreco_request_message(request));
        hepreco_request_destroy(request);
    }
    hepreco_request *request;
    cr_assert(hepreco_request_create(&request, "muon") == HEPRECO_ERR_USAGE && !request);
}

/* Runs the chain on a folder, two events at a time and with their truth, and writes that result to "own". */
static void reconstruct_by_hand(const char *chain, const char *truth, const char *result)
{
    hepreco_request *request = new_request(chain, "sim chunk=2 truth=true output=own");
    hepreco_source *source;
    hepreco_writer *writer;
    assert_served(request, hepreco_source_open(&source, request));
    assert_served(request, hepreco_writer_open(&writer, request, source));
    for (int64_t n_events, expected = 2; expected >= 0; expected--) {
        assert_served(request, hepreco_source_next(source, &n_events));
        cr_assert_eq(n_events, expected);
        if (!n_events)
            break;
        cr_assert_eq(hepreco_table_events(hepreco_source_table(source, truth)), n_events);
        cr_assert(strstr(hepreco_source_context(source), "\"preset\""));
        assert_served(request, hepreco_source_run(source));
        assert_served(request,
                      hepreco_writer_add(writer, result, hepreco_output(hepreco_source_chain(source), result)));
    }
    cr_assert_neq(access("own/run.json", F_OK), 0);
    assert_served(request, hepreco_writer_finish(writer));
    hepreco_writer_close(writer);
    hepreco_source_close(source);
    hepreco_request_destroy(request);
}

static void check_source_and_writer(const char *chain, const char *simulation, const char *truth, const char *result)
{
    run_tool("simulate", chain, simulation, HEPRECO_DONE);
    run_tool("reconstruct", chain, "sim output=out", HEPRECO_DONE);
    reconstruct_by_hand(chain, truth, result);
    run_tool("compare", NULL, "out own", HEPRECO_DONE);
}

Test(tools, a_source_and_a_writer_give_the_pixel_tracks_in_the_field_of_the_input)
{
    check_source_and_writer("pixel", "events=3 pileup=3 field=2 output=sim", "particles", "tracks");
}

Test(tools, a_source_and_a_writer_give_the_its_tracks)
{
    check_source_and_writer("its", "events=3 rofs=2 output=sim", "particles", "tracks");
}

Test(tools, a_source_and_a_writer_give_the_ecal_hits)
{
    check_source_and_writer("ecal", "events=3 occupancy=0.002 output=sim", "digis", "hits");
}

Test(tools, a_copied_simulation_keeps_its_context_and_conditions)
{
    run_tool("simulate", "pixel", "events=2 pileup=3 field=2 output=sim", HEPRECO_DONE);
    hepreco_request *from = new_request("pixel", "sim"), *to = new_request("pixel", "output=copy record=sim/run.json");
    hepreco_source *source;
    hepreco_writer *writer;
    int64_t n_events;
    assert_served(from, hepreco_source_open(&source, from));
    assert_served(from, hepreco_source_next(source, &n_events));
    assert_served(to, hepreco_writer_open(&writer, to, NULL));
    assert_served(to, hepreco_writer_add(writer, "hits", hepreco_source_table(source, "hits")));
    assert_served(to, hepreco_writer_add(writer, "modules", hepreco_source_table(source, "modules")));
    cr_assert_eq(hepreco_writer_add(writer, "../hits", hepreco_source_table(source, "hits")), HEPRECO_ERR_USAGE);
    assert_served(to, hepreco_writer_finish(writer));
    hepreco_writer_close(writer);
    hepreco_source_close(source);
    hepreco_request_destroy(from);
    hepreco_request_destroy(to);
    run_tool("reconstruct", "pixel", "sim output=a", HEPRECO_DONE);
    run_tool("reconstruct", "pixel", "copy output=b", HEPRECO_DONE);
    run_tool("compare", NULL, "a b", HEPRECO_DONE);
    run_tool("reconstruct", "pixel", "copy field=3.8 output=c", HEPRECO_DONE);
    run_tool("compare", NULL, "a c", HEPRECO_DIFFERS);
}

Test(tools, a_writer_leaves_nothing_unless_it_finishes_and_never_replaces_a_run)
{
    hepreco_request *request = new_request("pixel", "output=out");
    hepreco_writer *writer;
    assert_served(request, hepreco_writer_open(&writer, request, NULL));
    hepreco_writer_close(writer);
    cr_assert_neq(access("out", F_OK), 0);
    run_tool("reconstruct", "pixel", "events=1 pileup=1 output=out", HEPRECO_DONE);
    cr_assert(hepreco_writer_open(&writer, request, NULL) == HEPRECO_ERR_USAGE && !writer);
    hepreco_request_destroy(request);
}
