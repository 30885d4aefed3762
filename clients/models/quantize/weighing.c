#include "weighing.h"

#include "support/failure.h"
#include "system/system.h"

#include <stdlib.h>

tenon_status weighing_check(const model_output *out, tenon_error *error) {
    uint32_t found = 0, missing = 0;
    int64_t unseen = 0;
    for (const planned_tensor *t = out->tensors; t < out->tensors + out->count; t++) {
        importance own = {0};
        TRY(is_weight_matrix(t) ? importance_of(&out->importance, t, &own, error) : TENON_OK);
        found += own.values != NULL;
        missing += !own.values && is_searched(t) && layer_of(t) >= 0;
        unseen += own.unseen;
        free(own.values);
    }
    if (found == 0) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s is for another model: it names none of this one's matrices",
                          out->config.importance);
    }
    if (missing > 0) {
        output_notice(out, "%s lacks %u of the matrices, whose inputs all count alike",
                      out->config.importance, missing);
    }
    output_note_unseen(out, unseen);
    tenon_gguf_set_string(out->writer, "quantize.imatrix.file",
                          system_file_name(out->config.importance));
    tenon_gguf_set_u32(out->writer, "quantize.imatrix.entries_count", found);
    return TENON_OK;
}

/* llama-imatrix leaves the output matrix out. Its inputs come from the last norm, so their sizes
 * are guessed from that norm's weights. */
static tenon_status guess_output_importance(model_output *out, int64_t length, importance *guess) {
    for (const planned_tensor *t = out->tensors; t < out->tensors + out->count; t++) {
        if (strcmp(t->name, "output_norm.weight") != 0 || t->shape[0] != length ||
            planned_rows(t) != 1 || !tenon_type_is_float(t->type)) {
            continue;
        }
        TRY(recoder_decode(&out->coder, t, 0, 1));
        if (!(guess->values = calloc((size_t)length + 1, sizeof *guess->values))) {
            return fail_memory(out->meter.error, t->name);
        }
        const float *weights = out->coder.decoded.memory;
        for (int64_t i = 0; i < length; i++) {
            guess->values[i] = weights[i] * weights[i];
        }
        importance_even_out(guess->values, length);
        break;
    }
    return TENON_OK;
}

tenon_status weighing_of(model_output *out, const planned_tensor *tensor, importance *found) {
    if (!out->config.importance || !is_searched(tensor)) {
        return TENON_OK;
    }
    TRY(importance_of(&out->importance, tensor, found, out->meter.error));
    bool needs_guess = !found->values && layer_of(tensor) < 0 && tensor->shape[2] == 1 &&
                       tensor == output_matrix(out->tensors, out->count);
    return needs_guess ? guess_output_importance(out, tensor->shape[0], found) : TENON_OK;
}
