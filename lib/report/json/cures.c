#include "lib/report/json/members.h"

static void code_edit(const struct fp_codec *codec, void *item)
{
    struct fp_source_edit *edit = item;
    FP_CODE_NAME(codec, "edit", &edit->kind, fp_edit_names, FP_EDIT_ORDER_STREAMS);
    FP_CODE_NAME(codec, "position", &edit->position, fp_edit_position_names, FP_AT_LINE);
    fp_code_nullable_text(codec, "file", &edit->file);
    if (fp_code_unless_null(codec, "line", edit->file))
        fp_code_index(codec, "line", &edit->line);
    fp_code_nullable_text(codec, "code", &edit->code);
    fp_code_flag(codec, "outside_branch", &edit->outside_branch);
    fp_code_text(codec, "text", &edit->text);
}

void fp_code_cure(const struct fp_codec *codec, void *item)
{
    struct fp_finding *race = item;
    struct fp_cure cure = race->cure ? *race->cure : (struct fp_cure){0};
    FP_CODE_LIST(codec, "edits", cure.edits, code_edit);
    FP_CODE_NAME(codec, "fix_checked", &cure.checked, fp_replayed_names, FP_REPLAYED_BLOCKS);
    fp_code_nullable_text(codec, "fix_group", &cure.group);
    fp_code_flag(codec, "same_value", &race->same_value);
    if (!codec->writer && cure.edits.count)
        *(race->cure = FP_STORE_NEW(codec->store, struct fp_cure)) = cure;
}
