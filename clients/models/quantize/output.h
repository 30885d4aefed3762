/* The file that converting or quantizing makes: its tensors' types, and their data. */
#ifndef QUANTIZE_OUTPUT_H
#define QUANTIZE_OUTPUT_H

#include "choice.h"
#include "importance.h"
#include "journal.h"
#include "meter.h"
#include "recoder.h"

#include <tenon/models/convert.h>

typedef struct model_output {
    tenon_convert_config config;
    scheme how;
    /* The caller allocates and fills the list, and output_close frees it. */
    planned_tensor *tensors;
    uint32_t count;
    tenon_gguf_writer *writer; /* the caller adds its metadata */
    recoder coder;
    importance_file importance;
    host_array row_importance;
    journal journal; /* with the tensors that are already encoded */
    meter meter;     /* if its total is set, writing is its part in hand */
    bool is_finished;
} model_output;

/* Fills a zeroed output from a config that it checks. Close it even after a failure. */
tenon_status output_open(model_output *out, const tenon_convert_config *config, tenon_error *error);
void output_close(model_output *out);

__attribute__((format(printf, 2, 3))) void output_notice(const model_output *out,
                                                         const char *format, ...);

/* Says so, if any experts' matrices saw no token. */
void output_note_unseen(const model_output *out, int64_t count);

static inline bool output_is_sized(const model_output *out) {
    return out->config.target_bytes || out->config.target_bits != 0;
}

/* Creates the writer, of a file that nobody may read who could not read the tensors' sources. */
tenon_status output_start(model_output *out, tenon_error *error);
/* Chooses the tensors' types, and checks the importance matrix against them. */
tenon_status output_choose(model_output *out, const model_outline *model, tenon_error *error);
/* Gives the writer the list, and the keys that describe it. */
void output_list(model_output *out);
/* Gives the writer their data. */
tenon_status output_write(model_output *out, tenon_context *context, tenon_error *error);
/* Finishes the file if `status` is TENON_OK. A source that has changed meanwhile is the failure,
 * whatever else has come of it. */
tenon_status output_finish(model_output *out, tenon_status status, tenon_error *error);

#endif
