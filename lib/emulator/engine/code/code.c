#include "lib/emulator/engine/code/code.h"

char *fp_describe_place(const struct fp_code_place *place)
{
    unsigned line = 1;
    for (const char *at = place->text; at < place->statement; at++)
        line += *at == '\n';
    struct fp_token opcode = fp_peek_token(place->statement);
    if (!place->file)
        return fp_format("%.*s at line %u of the PTX", FP_TOKEN_TEXT(&opcode), line);
    return fp_format("%.*s at %s:%u (line %u of the PTX)", FP_TOKEN_TEXT(&opcode), place->file, place->line, line);
}

void fp_code_free(struct fp_code *code)
{
    if (!code)
        return;
    free(code->uops.at);
    free(code->constants);
    free(code->places.at);
    free(code->entries);
    fp_arena_free(&code->arena);
    free(code);
}
