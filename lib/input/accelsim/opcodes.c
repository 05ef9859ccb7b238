#include "lib/input/accelsim/opcodes.h"

#include "lib/io/digits.h"
#include "lib/support/map.h"

#include <pthread.h>
#include <strings.h>

#define CLASS(name)             \
    {                           \
        .class = FP_SASS_##name \
    }
#define ACCESS(kind, where)                                                    \
    {                                                                          \
        .class = FP_SASS_ACCESS, .op = FP_OP_##kind, .space = FP_SPACE_##where \
    }
#define LOCKED(kind)                                                                                 \
    {                                                                                                \
        .class = FP_SASS_ACCESS, .op = FP_OP_##kind, .space = FP_SPACE_SHARED, .scope = FP_SCOPE_CTA \
    }

// clang-format off
static const struct family {
    const char *names;
    struct fp_sass_opcode does;
} families[] = {
    {"", CLASS(UNKNOWN)},
    {"LD", ACCESS(LOAD, NONE)},       {"ST", ACCESS(STORE, NONE)},
    {"LDG", ACCESS(LOAD, GLOBAL)},    {"STG", ACCESS(STORE, GLOBAL)},
    {"LDS", ACCESS(LOAD, SHARED)},    {"STS", ACCESS(STORE, SHARED)},
    {"LDL", ACCESS(LOAD, LOCAL)},     {"STL", ACCESS(STORE, LOCAL)},
    {"ATOM", ACCESS(ATOMIC, NONE)},   {"RED", ACCESS(REDUCE, NONE)},
    {"ATOMG", ACCESS(ATOMIC, GLOBAL)}, {"REDG", ACCESS(REDUCE, GLOBAL)},
    {"ATOMS", LOCKED(ATOMIC)},
    {"LDSLK", LOCKED(LOAD)},          {"STSCUL STSUL", LOCKED(STORE)},
    {"LDSM", {.class = FP_SASS_MATRIX, .op = FP_OP_LOAD, .space = FP_SPACE_SHARED}},
    {"STSM", {.class = FP_SASS_MATRIX, .op = FP_OP_STORE, .space = FP_SPACE_SHARED}},
    {"LDGSTS", CLASS(COPY)}, {"LDGDEPBAR", CLASS(COPY_COMMIT)}, {"DEPBAR", CLASS(COPY_WAIT)},
    {"ARRIVES", CLASS(COPY_ARRIVE)},
    {"MEMBAR", {.class = FP_SASS_FENCE, .op = FP_OP_FENCE, .order = FP_ORDER_SC, .scope = FP_SCOPE_GPU}},
    {"FENCE", CLASS(PROXY_FENCE)},
    {"CCTL", CLASS(CACHE)},
    {"BAR", {.class = FP_SASS_BARRIER, .op = FP_OP_BARRIER}},
    {"WARPSYNC", CLASS(WARP_SYNC)},
    {"EXIT", CLASS(EXIT)},
    /* These may reach the other blocks of a cluster, and cluster scope compiles to device scope. */
    {"SYNCS UCGABAR_ARV UCGABAR_WAIT", {.class = FP_SASS_HIDDEN_SYNC, .scope = FP_SCOPE_GPU}},
    {"TEX TEXS TLD TLDS TLD4 TLD4S TXD SULD SULDGA SUST SUSTGA SUATOM SURED LDLK STUL STAS REDAS LDGMC "
     "HGMMA IGMMA QGMMA BGMMA UBLKCP UBLKRED UTMALDG UTMASTG UTMAREDG", CLASS(HIDDEN_ACCESS)},
    {"UBLKPF UTMAPF UTMACCTL UTMACMDFLUSH REPLAY_START REPLAY_END", CLASS(MARKER)},
    {"BRA BRX BRXU JMP JMX JMXU BREAK BRK CONT SYNC BSYNC RET CAL CALL JCAL KILL KIL LONGJMP", CLASS(BRANCH)},
    /* Floating point. */
    {"FADD FADD32I FCHK FCMP FFMA FFMA32I FMNMX FMUL FMUL32I FSEL FSET FSETP FSWZ FSWZADD MUFU RRO HADD2 HADD2_32I "
     "HFMA2 HFMA2_32I HMNMX2 HMUL2 HMUL2_32I HSET2 HSETP2 VHMNMX DADD DFMA DMNMX DMUL DSET DSETP "
     "HMMA IMMA BMMA DMMA QMMA "
     /* Integer. */
     "BFE BFI BMSK BREV FLO IABS IADD IADD3 IADD32I ICMP IDP IDP4A IMAD IMAD32I IMADSP IMNMX IMUL IMUL32I ISAD ISCADD "
     "ISCADD32I ISET ISETP ISUB LEA LOP LOP3 LOP32I POPC SHF SHL SHR XMAD VABSDIFF VABSDIFF2 VABSDIFF4 VADD VADD2 "
     "VADD4 VMAD VMNMX VMNMX2 VMNMX4 VSET VSET2 VSET4 VSETP VSHL VSHR VIADD VIADDMNMX VIMNMX VIMNMX3 "
     /* Conversion, movement and predicates. */
     "F2F F2FP F2I F2IP FRND I2F I2FP I2I I2IP MOV MOV32I MOVM PRMT SEL SGXT SHFL CSET CSETP PLOP3 PSET PSETP P2R R2P "
     "MATCH REDUX VOTE VOTE_VTG ELECT "
     /* The uniform datapath. */
     "R2UR S2UR CS2UR UBMSK UBREV UCLEA UF2FP UFLO UIADD3 UIMAD UISETP ULDC ULEA ULEPC ULOP ULOP3 ULOP32I UMOV UP2UR "
     "UPLOP3 UPOPC UPRMT UPSETP UR2UP USEL USETMAXREG USETSHMSZ USGXT USHF USHL USHR VOTEU "
     /* Constants, queries and cache hints. */
     "LDC LDCU QSPC CCTLL CCTLT TMML TXQ TEXDEPBAR SUQUERY SUCLAMP SUBFM SUEAU "
     /* Control that moves no lane, and the rest. */
     "BMOV BPT BSSY SSY PBK PCNT PEXIT PRET PLONGJMP NANOSLEEP RPCMOV RTT YIELD ACQBULK PREEXIT ENDCOLLECTIVE ERRBAR "
     "CGAERRBAR WARPGROUP WARPGROUPSET B2R R2B CS2R S2R CSMTEST GETCRSPTR SETCRSPTR GETLMEMBASE SETLMEMBASE SETCTAID "
     "LEPC NOP PMTRIG", CLASS(COMPUTE)},
};
// clang-format on

static struct fp_map by_name;

/* Six bits a character make the key and the tag the name itself, up to 16 characters. */
static void pack_name(const char *name, size_t length, uint64_t *key, uint32_t *tag)
{
    unsigned __int128 packed = 0;
    for (size_t i = 0; i < length && name[i] != '.'; i++) {
        unsigned code = (unsigned char)name[i] - (unsigned)' ';
        if (code - 1 >= 63 || i == 16) {
            packed = 0;
            break;
        }
        packed = packed << 6 | code;
    }
    *key = (uint64_t)packed;
    *tag = (uint32_t)(packed >> 64);
}

static void index_families(void)
{
    for (uint32_t i = 1; i < FP_COUNT(families); i++) {
        for (const char *name = families[i].names; *name; name += strspn(name, " ")) {
            uint64_t key;
            uint32_t tag;
            pack_name(name, strcspn(name, " "), &key, &tag);
            *fp_map_slot(&by_name, key, tag) = i;
            name += strcspn(name, " ");
        }
    }
}

const struct fp_sass_opcode *fp_sass_family(const char *opcode, size_t length)
{
    static pthread_once_t indexed = PTHREAD_ONCE_INIT;
    pthread_once(&indexed, index_families);
    uint64_t key;
    uint32_t tag;
    pack_name(opcode, length, &key, &tag);
    return &families[fp_map_get(&by_name, key, tag)].does;
}

static bool has_suffix(const char *opcode, const char *suffix)
{
    size_t length = strlen(suffix);
    for (const char *dot = opcode; (dot = strchr(dot, '.')); dot++)
        if (strncasecmp(dot + 1, suffix, length) == 0 && (dot[1 + length] == '.' || !dot[1 + length]))
            return true;
    return false;
}

/* From a suffix such as 128, S8, F64 or F32x4. The trace's own width misreads most of those. */
static uint32_t size_of(const char *opcode)
{
    for (const char *dot = opcode; (dot = strchr(dot, '.')); dot++) {
        uint64_t bits, count = 1;
        const char *end = fp_scan_decimal(dot + 1 + strspn(dot + 1, "USBF"), &bits);
        if (end && (*end | 0x20) == 'x')
            end = fp_scan_decimal(end + 1, &count);
        if (end && (*end == '.' || !*end) && bits >= 8 && bits <= 256 && count - 1 < 8)
            return (uint32_t)(bits / 8 * count);
    }
    return 0;
}

static enum fp_scope scope_of(const char *opcode, enum fp_scope otherwise)
{
    if (has_suffix(opcode, "CTA") || has_suffix(opcode, "SM"))
        return FP_SCOPE_CTA;
    return has_suffix(opcode, "SYS") ? FP_SCOPE_SYS : otherwise;
}

static void decode_access(const char *opcode, uint32_t sm, struct fp_sass_opcode *does)
{
    bool atomic = does->op == FP_OP_ATOMIC || does->op == FP_OP_REDUCE;
    /* A scope counts only after STRONG. Before Volta all atomics look alike: device scope accuses none of them. */
    if (has_suffix(opcode, "STRONG"))
        does->scope = scope_of(opcode, FP_SCOPE_GPU);
    else if (has_suffix(opcode, "CV") || has_suffix(opcode, "WT") || has_suffix(opcode, "MMIO"))
        does->scope = FP_SCOPE_SYS;
    else if (atomic && !does->scope)
        does->scope = FP_SCOPE_GPU;

    bool readonly =
        has_suffix(opcode, "CONSTANT") || has_suffix(opcode, "CI") || (sm && sm < 50 && does->space == FP_SPACE_GLOBAL);
    if (!does->scope)
        does->order = readonly && does->op == FP_OP_LOAD ? FP_ORDER_READONLY : FP_ORDER_WEAK;
    else if (does->scope == FP_SCOPE_CTA && (does->op == FP_OP_LOAD || does->op == FP_OP_ATOMIC))
        does->order = FP_ORDER_ACQUIRE; /* which compiles to the same code as relaxed */
    else
        does->order = FP_ORDER_RELAXED;

    for (enum fp_rmw rmw = FP_RMW_CAS; atomic && rmw < FP_RMWS; rmw++)
        if (has_suffix(opcode, fp_rmw_names[rmw]))
            does->rmw = rmw;
    if (atomic && has_suffix(opcode, "CAST"))
        does->rmw = FP_RMW_CAS;
    if (atomic && has_suffix(opcode, "ARRIVE"))
        does->class = FP_SASS_HIDDEN_SYNC;
}

struct fp_sass_opcode fp_sass_decode(const char *opcode, uint32_t sm)
{
    struct fp_sass_opcode does = *fp_sass_family(opcode, strlen(opcode));
    does.size = size_of(opcode);
    does.lanes = UINT32_MAX;
    switch (does.class) {
    case FP_SASS_ACCESS:
        decode_access(opcode, sm, &does);
        break;
    case FP_SASS_MATRIX:
        does.order = FP_ORDER_WEAK;
        does.size = 16;
        does.lanes = has_suffix(opcode, "4") ? UINT32_MAX : has_suffix(opcode, "2") ? 0xffff : 0xff;
        break;
    case FP_SASS_FENCE:
        does.scope = scope_of(opcode, does.scope);
        does.order = has_suffix(opcode, "ALL") ? FP_ORDER_ACQ_REL : does.order;
        break;
    case FP_SASS_CACHE:
        does.class = sm >= 70 && has_suffix(opcode, "IVALL") ? does.class : FP_SASS_COMPUTE;
        break;
    case FP_SASS_BARRIER:
        does.op = has_suffix(opcode, "ARV") ? FP_OP_BARRIER_ARRIVE : does.op;
        break;
    default:
        break;
    }
    return does;
}
