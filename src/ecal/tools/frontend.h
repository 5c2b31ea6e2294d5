/* The ECAL's own commands. */
#ifndef HR_ECAL_TOOLS_FRONTEND_H
#define HR_ECAL_TOOLS_FRONTEND_H

int hr_ecal_id_command(int argc, char **argv);

#endif
