#include "lib/stats/members.h"

#include "lib/text/safe.h"

#include <inttypes.h>

/* To four decimal places, or null if there is nothing to divide by. */
static void add_ratio(cJSON *object, const char *key, uint64_t part, uint64_t whole)
{
    double scaled = whole ? (double)part / (double)whole * 1e4 + 0.5 : 0;
    fp_json_add(object, key,
                whole ? cJSON_CreateNumber((double)(uint64_t)FP_MIN(scaled, 1e18) / 1e4) : cJSON_CreateNull());
}

static void add_histogram(cJSON *object, const char *key, const struct fp_histogram *histogram)
{
    cJSON *buckets = fp_json_add(object, key, cJSON_CreateArray());
    for (unsigned i = 0; i < FP_BUCKETS; i++) {
        if (!histogram->buckets[i])
            continue;
        cJSON *bucket = fp_json_append(buckets, cJSON_CreateObject());
        fp_json_add_count(bucket, "from", (1ULL << i) / 2);
        fp_json_add_count(bucket, "to", (1ULL << i) - 1);
        fp_json_add_count(bucket, "count", histogram->buckets[i]);
    }
}

static void add_amounts(cJSON *object, const struct fp_op_count *row)
{
    fp_json_add_count(object, "instructions", row->instructions);
    fp_json_add_count(object, "lanes", row->lanes);
    fp_json_add_count(object, "bytes", row->bytes);
}

static void add_operations(cJSON *object, const struct fp_tally *tally)
{
    struct fp_op_count sum = {0};
    cJSON *rows = cJSON_CreateArray();
    FP_EACH (row, tally->operations) {
        cJSON *item = fp_json_append(rows, cJSON_CreateObject());
        fp_json_add_text(item, "op", fp_op_names[row->op]);
        fp_json_add_text(item, "space", fp_space_names[row->space]);
        fp_json_add_text(item, "scope", fp_scope_names[row->scope]);
        add_amounts(item, row);
        sum.instructions += row->instructions;
        sum.lanes += row->lanes;
        sum.bytes += row->bytes;
    }
    add_amounts(object, &sum);
    fp_json_add(object, "operations", rows);
}

/* FP_SCOPE_NONE stands for a warp, and FP_SCOPES for an instruction that is no barrier. */
static enum fp_scope barrier_scope(const struct fp_op_count *row)
{
    if (!(fp_site_traits(&(struct fp_site){.op = row->op}) & FP_ENDS_EPOCH) || row->op == FP_OP_FENCE ||
        row->op == FP_OP_PROXY_FENCE)
        return FP_SCOPES;
    if (row->op == FP_OP_CLUSTER_ARRIVE || row->op == FP_OP_CLUSTER_WAIT)
        return FP_SCOPE_CLUSTER;
    return row->op == FP_OP_WARP_SYNC ? FP_SCOPE_NONE : row->scope > FP_SCOPE_CTA ? FP_SCOPE_CLUSTER : FP_SCOPE_CTA;
}

static void add_synchronization(cJSON *object, const struct fp_tally *tally)
{
    uint64_t fences[FP_SCOPES] = {0}, barriers[FP_SCOPES + 1] = {0};
    FP_EACH (row, tally->operations) {
        fences[row->scope] += row->op == FP_OP_FENCE ? row->instructions : 0;
        barriers[barrier_scope(row)] += row->instructions;
    }
    cJSON *by_scope = fp_json_add(object, "fences", cJSON_CreateObject());
    for (enum fp_scope scope = FP_SCOPE_CTA; scope < FP_SCOPES; scope++)
        fp_json_add_count(by_scope, fp_scope_names[scope], fences[scope]);
    by_scope = fp_json_add(object, "barriers", cJSON_CreateObject());
    for (enum fp_scope scope = FP_SCOPE_NONE; scope <= FP_SCOPE_CLUSTER; scope++)
        fp_json_add_count(by_scope, scope ? fp_scope_names[scope] : "warp", barriers[scope]);
}

void fp_add_tally(cJSON *object, const struct fp_tally *tally)
{
    add_operations(object, tally);
    add_synchronization(object, tally);
    fp_json_add_count(object, "global_requests", tally->global_requests);
    fp_json_add_count(object, "sectors", tally->sectors);
    add_ratio(object, "sectors_per_request", tally->sectors, tally->global_requests);
    fp_json_add_count(object, "shared_requests", tally->shared_requests);
    fp_json_add_count(object, "bank_conflicts", tally->bank_conflicts);
    fp_json_add_format(object, "address_sum", "0x%016" PRIx64, tally->address_sum);
    fp_json_add_count(object, "first_uses", tally->first_uses);
    add_histogram(object, "reuse_distance", &tally->reuse);
    add_histogram(object, "epoch_length", &tally->epoch_length);
    add_histogram(object, "polls", &tally->polls);
}

void fp_add_line_of(cJSON *object, struct fp_names *names, uint32_t site)
{
    const struct fp_site *defined = &names->trace->sites.at[site];
    const struct fp_frame *frame = fp_site_frame(defined);
    fp_json_add_text(object, "file", frame ? frame->file : NULL);
    fp_json_add(object, "line", frame ? cJSON_CreateNumber(frame->line) : cJSON_CreateNull());
    fp_json_add_text(object, "function", fp_names_demangle(names, defined->function));
    if (!frame)
        fp_json_add_text(object, "opcode", defined->opcode);
}

static void add_epochs(cJSON *object, const struct fp_totals *totals)
{
    fp_json_add_count(object, "epochs", totals->epochs);
    cJSON *each = fp_json_add(object, "epochs_per_warp", cJSON_CreateObject());
    fp_json_add_count(each, "min", totals->fewest_epochs);
    add_ratio(each, "mean", totals->epochs, totals->warps);
    fp_json_add_count(each, "max", totals->most_epochs);
    add_histogram(each, "histogram", &totals->warp_epochs);
}

static void add_footprint(cJSON *object, const struct fp_totals *totals)
{
    struct fp_footprint_size size = totals->size;
    cJSON *footprint = fp_json_add(object, "footprint", cJSON_CreateObject());
    fp_json_add_count(footprint, "sectors", size.sectors);
    fp_json_add_count(footprint, "bytes", size.words * FP_WORD_BYTES);
    fp_json_add_count(footprint, "written_bytes", size.written * FP_WORD_BYTES);

    uint64_t words = totals->private_words + totals->read_only_words + totals->shared_words;
    cJSON *sharing = fp_json_add(object, "sharing", cJSON_CreateObject());
    fp_json_add_count(sharing, "private_bytes", totals->private_words * FP_WORD_BYTES);
    fp_json_add_count(sharing, "read_only_bytes", totals->read_only_words * FP_WORD_BYTES);
    fp_json_add_count(sharing, "shared_bytes", totals->shared_words * FP_WORD_BYTES);
    add_ratio(sharing, "private", totals->private_words, words);
    add_ratio(sharing, "read_only", totals->read_only_words, words);
    add_ratio(sharing, "shared", totals->shared_words, words);
}

static void add_contended(cJSON *object, const struct fp_most_contended *top, struct fp_names *names)
{
    cJSON *list = fp_json_add(object, "contended", cJSON_CreateArray());
    for (const struct fp_contended *contended = top->at; contended < top->at + top->count; contended++) {
        cJSON *item = fp_json_append(list, cJSON_CreateObject());
        fp_json_add_address(item, "address", contended->address);
        fp_json_add_text(item, "space", fp_space_names[contended->space]);
        fp_json_add_count(item, "accesses", contended->accesses);
        fp_json_add_count(item, "blocks", contended->blocks);
        fp_add_line_of(item, names, contended->site);
    }
}

static void add_dram(cJSON *object, const struct fp_totals *totals, const struct fp_dram_model *model, bool by_bank)
{
    cJSON *dram = fp_json_add(object, "dram", cJSON_CreateObject());
    fp_json_add_count(dram, "accesses", totals->tally.sectors);
    fp_json_add_count(dram, "row_activations", totals->row_activations);
    add_ratio(dram, "row_locality", totals->tally.sectors, totals->row_activations);
    cJSON *channels = fp_json_add(dram, "by_channel", cJSON_CreateArray());
    cJSON *table = by_bank ? fp_json_add(dram, "by_bank", cJSON_CreateArray()) : NULL;
    for (size_t first = 0; first < totals->bank_accesses.count; first += model->banks) {
        cJSON *banks = table ? fp_json_append(table, cJSON_CreateArray()) : NULL;
        uint64_t sum = 0;
        for (size_t i = first; i < first + model->banks; i++) {
            sum += totals->bank_accesses.at[i];
            if (banks)
                fp_json_append(banks, cJSON_CreateNumber((double)totals->bank_accesses.at[i]));
        }
        fp_json_append(channels, cJSON_CreateNumber((double)sum));
    }
}

static void add_counters(cJSON *object, const struct fp_totals *totals)
{
    cJSON *counters = fp_json_add(object, "counters", cJSON_CreateObject());
    for (size_t i = 0; i < totals->counters.count; i++) {
        char *name = fp_valid_utf8(totals->counter_names.items.at[i].bytes);
        cJSON_AddNumberToObject(counters, name, (double)totals->counters.at[i]);
        free(name);
    }
}

void fp_add_totals(cJSON *object, const struct fp_totals *totals, struct fp_names *names,
                   const struct fp_dram_model *dram, bool by_bank)
{
    fp_json_add_count(object, "launches", totals->launches);
    fp_json_add_count(object, "blocks", totals->blocks);
    fp_json_add_count(object, "warps", totals->warps);
    fp_add_tally(object, &totals->tally);
    add_epochs(object, totals);
    add_footprint(object, totals);
    add_contended(object, &totals->contended, names);
    add_dram(object, totals, dram, by_bank);
    add_counters(object, totals);
}

void fp_add_busy(cJSON *object, const struct fp_busy *busy, uint64_t origin)
{
    cJSON *time = fp_json_add(object, "time", busy->known ? cJSON_CreateObject() : cJSON_CreateNull());
    if (!busy->known)
        return;
    fp_json_add_count(time, "start_ns", busy->start - origin);
    fp_json_add_count(time, "end_ns", busy->end - origin);
    fp_json_add_count(time, "busy_ns", busy->busy);
    fp_json_add_count(time, "overlap_ns", busy->overlapped);
}

void fp_add_dram_model(cJSON *object, const struct fp_dram_model *dram)
{
    cJSON *model = fp_json_add(object, "dram_model", cJSON_CreateObject());
    fp_json_add_format(model, "description",
                       "A model, not a measurement: %u channels interleaved by %u bytes, %u banks each with rows of %u "
                       "bytes, virtual addresses, no cache.",
                       dram->channels, dram->interleave, dram->banks, dram->row);
    fp_json_add_count(model, "channels", dram->channels);
    fp_json_add_count(model, "banks", dram->banks);
    fp_json_add_count(model, "interleave", dram->interleave);
    fp_json_add_count(model, "row", dram->row);
}
