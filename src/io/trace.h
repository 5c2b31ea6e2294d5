/* Temporary: where a run's time goes, if HR_TRACE is set. */
#ifndef HR_IO_TRACE_H
#define HR_IO_TRACE_H

typedef struct {
    const char *name;
    double wall, cpu;
    long faults;
} hr_span;

hr_span hr_span_begin(const char *name);
void hr_span_end(hr_span *span);
void hr_trace_begin(void);
void hr_trace_end(void);
long hr_knob(const char *name, long usual);

#define HR_SPAN(name) __attribute__((cleanup(hr_span_end), unused)) hr_span span_ = hr_span_begin(name)

#endif
