#ifndef SLUICE_BASE_VERSION_H
#define SLUICE_BASE_VERSION_H

#define SL_VERSION "0.2.0"

#endif
