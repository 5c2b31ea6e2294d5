/* What a file format gives to the one reader. The functions of io/reader.h with these names say what they do. */
#ifndef HR_READER_FORMAT_H
#define HR_READER_FORMAT_H

#include "io/event_set.h"
#include "io/fields.h"

/* A format's own struct starts with this. */
struct hr_reader {
    /* Goes to the first event, once the fields are chosen. */
    hepreco_status (*start)(hr_reader *reader, hr_error *error);
    /* Adds the event's rows to the frame's last event, unless that is NULL, and goes to the next. */
    hepreco_status (*take_event)(hr_reader *reader, hr_frame *frame, hr_error *error);
    void (*close)(hr_reader *reader); /* what the format holds, but not the reader itself */

    const char *path;
    const int64_t *line; /* the current one; NULL if the format has none */
    hr_fields fields;
    bool has_event, ends_abruptly;
    bool is_one_event; /* the whole file */
    int64_t number;    /* of the next event */
    hr_event_set seen;
};

/* Starts the message with the file and the current place in it, and returns the status. */
hepreco_status hr_reader_locate(const hr_reader *reader, hr_error *error);

/* Deals with the failure in `error`. An impossible value (HEPRECO_ERR_REFUSED) refuses the frame's last event, if there
 * is a frame and the request allows that. All else fails the file. */
hepreco_status hr_reader_fault(const hr_reader *reader, hr_frame *frame, hr_error *error);

/* These set `*reader` even when they fail, if there is something to close. */
hepreco_status hr_open_csv(hr_reader **reader, const char *path, hr_error *error);

/* Leaves `*reader` NULL if the file is not HDF5. */
hepreco_status hr_open_hdf5(hr_reader **reader, const char *path, hr_error *error);

/* The same for the formats of hepreco/formats.h. */
hepreco_status hr_open_supplied(hr_reader **reader, const char *path, const hepreco_formats *formats, hr_error *error);

#endif
