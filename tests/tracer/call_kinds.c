/* Reads names of the driver's functions, and prints those that the tracer's tables do not know. */
#include "lib/tracer/preload/call_kinds.h"

#include <stdio.h>
#include <string.h>

static const char *const stand_ins[] = {
#define CALLED(...)
#define AROUND(name, ...) #name,
#define AFTER(name, ...) #name,
#include "lib/tracer/preload/calls.h"
    NULL};

int main(void)
{
    for (char name[256]; scanf("%255s", name) == 1;) {
        const char *const *stand_in = stand_ins;
        while (*stand_in && strcmp(*stand_in, name) != 0)
            stand_in++;
        if (!*stand_in && fp_kind_of_call(name) == FP_CALL_UNKNOWN)
            puts(name);
    }
    return 0;
}
