#ifndef TH_BASE_VERSION_H
#define TH_BASE_VERSION_H

#define TH_VERSION "0.1.0"

#endif
