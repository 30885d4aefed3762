/* The tensors that a run of ggml's nodes touches, and which of them nobody can read afterwards. */
#ifndef GGML_ADAPTER_SURVEY_H
#define GGML_ADAPTER_SURVEY_H

#include "../interface/library.h"

#include <tenon/graph.h>

typedef struct surveyed {
    const ggml_tensor *address;
    ggml_tensor was;
    bool is_operand, is_written; /* of and by a node that is computed */
    /* These three are about a root and all its views. */
    bool is_transient;
    size_t last_use;
    size_t readers;
    /* The translator's: the tensor, and how many of Tenon's nodes it added for this node. */
    tenon_tensor *twin;
    uint32_t added;
} surveyed;

typedef struct survey {
    size_t node_count, count;
    ggml_tensor **nodes;
    surveyed *tensors; /* each is a node, or is pointed at by an earlier one */
    uint32_t *slots;   /* a hash table of their indices plus one */
    size_t slot_count;
} survey;

/* Takes at least one node. Returns false if memory is short. Destroy it either way. */
bool survey_create(survey *s, ggml_tensor *const *nodes, size_t count);
void survey_destroy(survey *s);

/* `x` is among those that it found. */
surveyed *survey_find(const survey *s, const ggml_tensor *x);

/* Whether `nodes` start with the surveyed ones, and nothing but names has changed. */
bool survey_still_holds(const survey *s, ggml_tensor *const *nodes, size_t count);

#endif
