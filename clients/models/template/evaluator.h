/* Runs a parsed template. */
#ifndef MODELS_TEMPLATE_EVALUATOR_H
#define MODELS_TEMPLATE_EVALUATOR_H

#include "syntax.h"

void run_template(job *j, const syntax *parsed, const dict *variables, builder *output);

#endif
