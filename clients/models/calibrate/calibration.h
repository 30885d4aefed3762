/* Quantizing by what a model does with a text. */
#ifndef CALIBRATE_CALIBRATION_H
#define CALIBRATE_CALIBRATION_H

#include "quantize/output.h"
#include "rounding.h"

typedef struct calibration {
    model_output *out;
    tenon_model *model;
    corpus text;
    rounder rounder;
    workbench *bench; /* the rounder's */
    bool *wanted;     /* by a tensor's index: the matrices that the pass in hand encodes */
    /* The model's weights, some of which are replaced by encoded ones. It owns only those. */
    weight_file changed;
    uint32_t *changed_types;
    sight sights[MOST_SITES];
    host_array spare;
} calibration;

/* calibration.c */

/* Fills a zeroed one, for an output whose types are chosen. Close it even after a failure. */
tenon_status calibration_open(calibration *c, model_output *out, const tenon_gguf *from,
                              tenon_context *context, tenon_error *error);
void calibration_close(calibration *c);
/* Opens the output's journal, sets its meter's total, and has the model write any text. */
tenon_status calibration_start(calibration *c);

/* The stage, with the sites of the wanted matrices. */
tenon_status open_stage(const calibration *c, int64_t number, stage *s);
/* Frees the stage's weights, and takes back the changes to them. */
tenon_status close_stage(calibration *c, const stage *s);

/* A constant that holds a matrix's blocks. */
tenon_status wrap_blocks(const calibration *c, const rounded_matrix *matrix, tenon_buffer **buffer);
/* Puts a buffer in a tensor's place among the changed weights, or with null the model's own.
 * Returns the one that was there, or null for the model's own. */
tenon_buffer *swap_weight(calibration *c, uint32_t index, tenon_buffer *buffer, uint32_t type);

/* Moves a flow through the stage on the model's own weights, and fills moments, without misses, for
 * each site. The caller closes them. */
tenon_status measure_stage(calibration *c, const stage *s, flow *tokens, moments *all);
/* The same for the output stage alone, if it has a site, after running the model on a sample of the
 * text. It is the meter's next part. */
tenon_status measure_output(calibration *c, stage *s, moments *found);

/* The share of the meter that each part takes. */
typedef enum job_part {
    WRITING_TEXT,
    MEASURING_OUTPUT,
    SURVEYING,
    ROUNDING,
    WRITING_FILE
} job_part;
void start_part(calibration *c, job_part part);

/* Whether the embedding is the output matrix too. */
bool is_tied(const calibration *c);

enum { SAMPLE_CHUNKS = 16, PROBE_CHUNKS = 4, PROBE_LENGTH = 128 };

/* A tied embedding's errors also enter the first layer, where all directions count. */
#define TIED_EVENNESS 0.3f

/* layers.c: records the blocks of each matrix that has a search in the output's journal. */
tenon_status calibrate_layers(calibration *c);

/* sizing.c */

/* Refuses a size that cannot be met, and else gives the matrices their smallest types. */
tenon_status check_size(calibration *c);
/* After that: gives them the types that fit the size best. */
tenon_status fit_size(calibration *c);

#endif
