/* Sets of fence sites, and the conditions on advice that are made of them. */
#ifndef FP_LIB_ANALYSIS_ADVICE_CLAUSES_H
#define FP_LIB_ANALYSIS_ADVICE_CLAUSES_H
#include "lib/analysis/schedule/prepass.h"

/* Names an ascending list of numbers: sites, or other sets. Equal sets have one name, and 0 is the empty one. */
typedef uint32_t fp_set;

enum fp_firmness {
    FP_FIRM,      /* another run could need it */
    FP_IF_FORCED, /* firm, if the launch relies on the forced order of fence.sc anywhere */
    FP_IF_USED,   /* needed only if some conflict of this run depends on order that firm clauses do not keep */
    FP_IF_FORCED_AND_USED,
};

/* What a site must keep: see struct fp_need. */
struct fp_strength {
    enum fp_scope scope;
    enum fp_order order;
};

/* At least one of the sites must keep the strength. */
struct fp_clause {
    fp_set sites;
    struct fp_strength strength;
    enum fp_firmness firmness;
    struct fp_need example; /* without its sites */
};

/* All zeros is an empty one. */
struct fp_clauses {
    struct fp_interner sets;
    FP_VEC(struct fp_clause) all;
    struct fp_map known;
    bool forced_order; /* the launch relies on it */
};

const uint32_t *fp_set_members(const struct fp_clauses *clauses, fp_set set, uint32_t *count);
fp_set fp_set_with(struct fp_clauses *clauses, fp_set set, uint32_t member);
fp_set fp_set_union(struct fp_clauses *clauses, fp_set a, fp_set b);

/* The strong access that a clause is for. */
struct fp_occasion {
    const struct fp_prepass *prepass;
    struct fp_place place;
    const struct fp_sync_var *sync_var; /* NULL for an mbarrier or a cluster barrier */
};

/* Does nothing for an empty set, or a clause that is known. */
void fp_clauses_add(struct fp_clauses *clauses, fp_set sites, struct fp_strength strength, enum fp_firmness firmness,
                    enum fp_reason reason, const struct fp_occasion *occasion);
/* Whether a clause that always holds says as much as this one. Among very many it may miss one. */
bool fp_clause_implied(const struct fp_clauses *clauses, fp_set sites, struct fp_strength strength);
bool fp_clause_is_firm(const struct fp_clauses *clauses, const struct fp_clause *clause);
/* Whether it is for a forced order that the launch does not rely on. */
bool fp_clause_is_moot(const struct fp_clauses *clauses, const struct fp_clause *clause);
void fp_clauses_free(struct fp_clauses *clauses);

#endif
