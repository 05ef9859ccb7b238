#include "lib/analysis/streams/cast.h"

static bool claim_hulls(struct fp_cast *era)
{
    for (size_t op = era->ops.first; op < era->ops.end; op++) {
        uint32_t launch = fp_op_at(era, op)->launch;
        if (launch == FP_NO_LAUNCH) {
            fp_claim_copy(&era->claims, &era->trace->events.at[fp_op_at(era, op)->event].copy, (uint32_t)op);
            continue;
        }
        fp_claims *hulls = &era->launches[launch].hulls;
        if (!hulls->at && era->trace->launches.at[launch].records) {
            struct fp_subject subject;
            if (!fp_subject_load(era->trace, launch, &subject, era->err))
                return false;
            fp_claim_hulls(hulls, &subject);
            fp_subject_free(&subject);
        }
        FP_EACH (claim, *hulls) {
            claim->op = (uint32_t)op;
            FP_PUSH(era->claims) = *claim;
        }
        free(hulls->at);
        *hulls = (fp_claims){0};
    }
    fp_claims_sift(&era->claims, era->order);
    return true;
}

/* Replaces the hulls that are left with the bytes really touched. */
static bool claim_exactly(struct fp_cast *era)
{
    fp_ranges wanted = {0};
    size_t copies = 0;
    FP_EACH (claim, era->claims) {
        fp_ranges_append(&wanted, claim->bytes);
        if (claim->site == FP_HOST_COPY)
            era->claims.at[copies++] = *claim;
        else
            fp_member_at(era, claim->op)->roles = FP_SUSPECT;
    }
    era->claims.count = copies;
    bool ok = true;
    for (size_t op = era->ops.first; ok && op < era->ops.end; op++) {
        struct fp_subject subject;
        if (!fp_member_at(era, op)->roles ||
            !(ok = fp_subject_load(era->trace, fp_op_at(era, op)->launch, &subject, era->err)))
            continue;
        fp_claim_exactly(&era->claims, &subject, (uint32_t)op, &wanted);
        fp_subject_free(&subject);
    }
    free(wanted.at);
    fp_claims_sift(&era->claims, era->order);
    return ok;
}

/* Whether a run of claims holds nothing but atomics that are morally strong with one another. */
static bool only_atomics(const struct fp_cast *era, size_t first, size_t end)
{
    const struct fp_claim *claims = era->claims.at;
    for (size_t i = first; i < end; i++) {
        const struct fp_site *site = &era->trace->sites.at[claims[i].site];
        bool one_device = fp_op_at(era, claims[i].op)->device == fp_op_at(era, claims[first].op)->device;
        if (!fp_is_atomic(site) || site->scope < FP_SCOPE_GPU || !one_device ||
            site->size != era->trace->sites.at[claims[first].site].size)
            return false;
    }
    return true;
}

/* Given the launches' claims alone. */
static void find_contests(struct fp_cast *era)
{
    for (size_t first = 0, end; first < era->claims.count; first = end) {
        end = fp_claims_run_end(&era->claims, first);
        bool contested = !only_atomics(era, first, end);
        for (const struct fp_claim *claim = &era->claims.at[first]; claim < era->claims.at + end; claim++) {
            bool strong = era->trace->sites.at[claim->site].traits & FP_STRONG;
            fp_member_at(era, claim->op)->roles |= (strong ? FP_COMMUNICATES : 0) | (contested ? FP_CONTESTS : 0);
            era->launches[fp_op_at(era, claim->op)->launch].communicates |= strong && !era->trace->header.unordered;
            if (contested)
                fp_wordset_add(&era->contested, claim->bytes, NULL);
        }
    }
}

/* Leaves the launches' claims alone in the list. */
static void find_collisions(struct fp_cast *era)
{
    era->collisions = fp_find_collisions(&era->claims, era->order);
    FP_EACH (collision, era->collisions) {
        fp_member_at(era, collision->op)->roles |= FP_COLLIDES;
        fp_wordset_add(&era->collided, collision->bytes, NULL);
    }
    size_t kept = 0;
    FP_EACH (claim, era->claims)
        if (claim->site == FP_HOST_COPY)
            fp_member_at(era, claim->op)->roles |= FP_COLLIDES;
        else
            era->claims.at[kept++] = *claim;
    if (kept < era->claims.count) {
        era->claims.count = kept;
        fp_claims_sift(&era->claims, era->order);
    }
}

bool fp_assign_roles(struct fp_cast *era)
{
    if (!claim_hulls(era) || !claim_exactly(era))
        return false;
    find_collisions(era);
    find_contests(era);
    return true;
}
