/* Files in the formats that the caller supplies: hepreco/formats.h. */
#ifndef HR_IO_SUPPLIED_FILES_H
#define HR_IO_SUPPLIED_FILES_H

#include "hepreco/formats.h"
#include "io/layout.h"
#include "io/reader.h"

/* Leaves `*reader` NULL if the file is not theirs. Without formats, a Parquet or ROOT file is a failure that names the
 * command which reads it. */
hepreco_status hr_open_supplied(hr_reader **reader, const char *path, const hepreco_formats *formats, hr_error *error);

/* Writes a whole spool in that format. The message has the cause alone. */
hepreco_status hr_write_supplied(const hepreco_formats *formats, const char *format, const char *path,
                                 const hr_output_file *spool, const char *record, hr_error *error);

#endif
