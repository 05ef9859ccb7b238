/* Defines calls that the emulator lacks. They take any arguments, as they read none. */
#ifndef FP_LIB_EMULATOR_API_MISSING_H
#define FP_LIB_EMULATOR_API_MISSING_H
#include "lib/emulator/api/export.h"

#define LACKS_AS(symbol, name)                         \
    FP_CALL(symbol, (void))                            \
    {                                                  \
        return FP_FAILURE(fencepostUnsupported(name)); \
    }
#define LACKS(name) LACKS_AS(name, #name)
/* With the variant for per-thread default streams. */
#define LACKS_PTSZ(name) LACKS(name) LACKS_AS(name##_ptsz, #name)
#define LACKS_PTDS(name) LACKS(name) LACKS_AS(name##_ptds, #name)

#endif
