/* Parses a JSON object that may be too large to hold: the items of the arrays at its top level come one at a time. */
#ifndef FP_LIB_REPORT_JSON_STREAM_H
#define FP_LIB_REPORT_JSON_STREAM_H
#include "lib/support/error.h"
#include "lib/text/json.h"

/* `item` is lent for the call, which must not make or delete any cJSON value. */
typedef void fp_take_item(void *context, const char *array, size_t index, const cJSON *item);

struct fp_streamed {
    cJSON *rest;       /* the document, with those arrays empty; NULL if the file has only white space */
    size_t extra_line; /* on which more text follows the document, or 0 */
};

/* `path` is a file or "-", plain or compressed. Errors name it. No other thread may use cJSON meanwhile. The caller
 * ends result->rest with cJSON_Delete, even after a failure. */
bool fp_json_stream(const char *path, fp_take_item *take, void *context, struct fp_streamed *result,
                    struct fp_error *err);

#endif
