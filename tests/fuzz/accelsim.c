/* Reads an Accel-Sim kernel file, as text or .tracez, or a list. */
#include "tests/fuzz/harness.h"
#include "tests/fuzz/text_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A list names files beside itself, which here are descriptors. With no slash and no line that starts with a digit
     * it can name none that exists. */
    bool is_list = size && data[0] == 'M';
    for (size_t i = 1; is_list && i < size; i++)
        is_list = data[i] != '/' && !(data[i - 1] <= ' ' && data[i] >= '0' && data[i] <= '9');
    if (is_list || (size && data[0] == '-'))
        check_text_trace(data, size);
    return 0;
}
