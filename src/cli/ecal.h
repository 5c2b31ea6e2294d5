/* The ECAL's own commands. */
#ifndef HR_CLI_ECAL_H
#define HR_CLI_ECAL_H

int hr_ecal_id_command(int argc, char **argv);

#endif
