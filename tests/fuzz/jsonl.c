/* Reads JSON Lines. */
#include "tests/fuzz/harness.h"
#include "tests/fuzz/text_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Other bytes might be a list of files to open. */
    if (size && data[0] == '{')
        check_text_trace(data, size);
    return 0;
}
