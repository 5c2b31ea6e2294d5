/* Lets the vertexer judge given vertices, to name the usual mistakes in them. */
#include "its/vertexer.h"

/* The lines of the `found` vertices that are at a given one, if its z is scaled and its ROF is `late` further on. */
static int64_t count_explained(const hr_its_frame *frame, const hr_its_vertices *found, float scale, int32_t late)
{
    const float tolerance = 0.1f; /* cm */
    int64_t n = 0;
    for (const hr_its_vertex *own = found->at; own < found->at + found->n; own++) {
        int32_t rof = own->rof + late;
        if (rof < 0 || rof >= frame->args.n_rofs || frame->rof_numbers[rof] - frame->rof_numbers[own->rof] != late)
            continue;
        bool is_near = false;
        for (int32_t v = frame->first_vertex[rof]; v < frame->first_vertex[rof + 1]; v++)
            is_near |= hr_abs(scale * frame->vertices[v].z - own->z) < tolerance;
        n += is_near ? own->contributors : 0;
    }
    return n;
}

void HR_NAME(hr_its_check_vertices)(hr_its_frame *frame)
{
    static const struct {
        float scale;
        int32_t late;
        hr_its_fault fault;
    } mistakes[] = {{0.1f, 0, HR_ITS_VERTICES_IN_MM},
                    {100, 0, HR_ITS_VERTICES_IN_M},
                    {1, 1, HR_ITS_VERTICES_LATE},
                    {1, -1, HR_ITS_VERTICES_EARLY}};
    const hr_its_settings *settings = &frame->args.constants.settings;
    hr_its_vertices found = HR_NAME(hr_its_search_about)(frame, (hr_its_point){settings->beam_x, settings->beam_y});
    found = HR_NAME(hr_its_search_further)(frame, found);
    if (hr_stream_status(frame->stream) || !found.n)
        return;
    int64_t n_lines = 0, as_given = count_explained(frame, &found, 1, 0);
    for (int32_t v = 0; v < found.n; v++)
        n_lines += found.at[v].contributors;
    for (int i = 0; i < HR_COUNT(mistakes) && !frame->is_at_fault; i++) {
        int64_t n = count_explained(frame, &found, mistakes[i].scale, mistakes[i].late);
        if (2 * n > n_lines && n > 2 * as_given + 3)
            hr_its_report(frame, hr_fault_at(mistakes[i].fault, 0));
    }
}
