/* One's own loop over the events of any input that the program reads, a chunk at a time, with a table of one's own
 * beside the tracks. With no argument it simulates the events. It writes into the folder source.out.
 *
 *   cc tools_source.c $(pkg-config --cflags --libs hepreco-tools) && ./a.out hits.csv.gz */
#include "tool_check.h"

/* A row for each event, with the sum of its tracks' pT. */
static hepreco_status write_sums(hepreco_writer *writer, const hepreco_table *tracks)
{
    enum { MOST_EVENTS = 2 }; /* the flag "chunk" */
    int64_t n = hepreco_table_events(tracks), offsets[MOST_EVENTS + 1] = {0}, numbers[MOST_EVENTS];
    const int64_t *first_track = hepreco_table_offsets(tracks);
    const float *pt = hepreco_table_column(tracks, "pt")->data;
    float sum_pt[MOST_EVENTS] = {0};
    for (int64_t event = 0; event < n; event++) {
        offsets[event + 1] = event + 1;
        numbers[event] = hepreco_table_event_number(tracks, event);
        for (int64_t track = first_track[event]; track < first_track[event + 1]; track++)
            sum_pt[event] += pt[track];
    }
    hepreco_table *sums;
    if (hepreco_table_create(&sums, n) || hepreco_table_set_events(sums, n, offsets, numbers) ||
        hepreco_table_add_column(sums, "sum_pt", HEPRECO_F32, sum_pt, 0, HEPRECO_HOST))
        exit(EXIT_FAILURE);
    hepreco_status status = hepreco_writer_add(writer, "sums", sums);
    hepreco_table_destroy(sums);
    return status;
}

int main(int argc, char **argv)
{
    hepreco_request *request =
        make_request("pixel", (const char *const *)argv + 1, LIST("chunk", "2", "output", "source.out"));
    if (argc == 1) {
        check(hepreco_request_set(request, "events", "3"), request);
        check(hepreco_request_set(request, "pileup", "5"), request);
    }
    hepreco_source *source;
    hepreco_writer *writer;
    check(hepreco_source_open(&source, request), request);
    check(hepreco_writer_open(&writer, request, source), request);
    int64_t n_events, n_tracks = 0;
    for (;;) {
        check(hepreco_source_next(source, &n_events), request);
        if (!n_events)
            break;
        check(hepreco_source_run(source), request);
        const hepreco_table *tracks = hepreco_output(hepreco_source_chain(source), "tracks");
        check(hepreco_writer_add(writer, "tracks", tracks), request);
        check(write_sums(writer, tracks), request);
        n_tracks += hepreco_table_rows(tracks);
        printf("%lld events with %lld %s\n", (long long)n_events,
               (long long)hepreco_table_rows(hepreco_source_table(source, hepreco_source_table_name(source, 0))),
               hepreco_source_table_name(source, 0));
    }
    check(hepreco_writer_finish(writer), request);
    hepreco_writer_close(writer);

    /* A whole file at once. */
    hepreco_table *written;
    if (hepreco_read_table(hepreco_source_chain(source), "tracks", "source.out/tracks.csv", &written))
        return EXIT_FAILURE;
    bool is_whole = n_tracks && hepreco_table_rows(written) == n_tracks;
    hepreco_table_destroy(written);
    hepreco_source_close(source);
    hepreco_request_destroy(request);
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
