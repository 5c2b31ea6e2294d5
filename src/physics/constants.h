/* The constants of physics, in cm, GeV and tesla (Particle Data Group). */
#ifndef HR_PHYSICS_CONSTANTS_H
#define HR_PHYSICS_CONSTANTS_H

/* pT = this * field * radius, for a unit charge. */
#define HR_GEV_PER_TESLA_CM 0.00299792458

#define HR_ELECTRON_MASS 0.000511
#define HR_PION_MASS 0.13957
#define HR_KAON_MASS 0.49368
#define HR_NEUTRAL_KAON_MASS 0.49761
#define HR_PROTON_MASS 0.93827
#define HR_LAMBDA_MASS 1.11568

/* Other roundings of the same, on which the last digits of released results depend. New code uses those above. */
#define HR_O2_PION_MASS 0.1395704f          /* in O2's track model */
#define HR_O2_WINDOW_PION_MASS 0.14         /* in O2's search windows */
#define HR_O2_WINDOW_GEV_PER_TESLA_CM 0.003 /* there too */
#define HR_SIMULATED_PIXEL_PION_MASS 0.1396 /* in the events of `simulate pixel` */

#endif
