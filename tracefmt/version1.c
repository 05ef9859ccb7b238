#include "tracefmt/version1.h"

#include "lib/support/memory.h"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

unsigned fp_version1_modifiers(enum fp_op op, const char *opcode)
{
    static const struct {
        const char *part;
        enum fp_op op; /* FP_OPS for any */
        enum fp_modifier modifier;
    } parts[] = {
        {".shared", FP_OPS, FP_MOD_SHARED},
        {".global", FP_OPS, FP_MOD_GLOBAL},
        {"shared::cluster", FP_OPS, FP_MOD_CLUSTER},
        {"arrive_drop", FP_OPS, FP_MOD_DROP},
        {".read", FP_OP_BULK_WAIT, FP_MOD_READS},
        {"mbarrier_init", FP_OP_FENCE, FP_MOD_RESTRICTED},
        {"sync_restrict", FP_OP_FENCE, FP_MOD_RESTRICTED},
        {".alias", FP_OP_PROXY_FENCE, FP_MOD_ALIAS},
        {".tensormap", FP_OP_PROXY_FENCE, FP_MOD_TENSORMAP},
        {".aligned", FP_OP_BARRIER, FP_MOD_ALIGNED},
    };
    unsigned modifiers = 0;
    for (size_t i = 0; i < FP_COUNT(parts); i++)
        if ((parts[i].op == FP_OPS || parts[i].op == op) && strstr(opcode, parts[i].part))
            modifiers |= parts[i].modifier;
    if (op == FP_OP_BARRIER && starts_with(opcode, "bar."))
        modifiers |= FP_MOD_ALIGNED;
    /* Sites that came from Accel-Sim have SASS opcodes. */
    if (starts_with(opcode, "ATOMS"))
        modifiers |= FP_MOD_SHARED;
    return modifiers;
}
