#!/bin/sh
# Prints the 1.0 program with the changelog's upgrade step made: its chat template as valid Jinja.
set -eu
sed '/merge.text = "{% for/s/";$/\\n{% endfor %}<|im_start|>assistant\\n\\n";/' \
    "$(dirname "$0")/1.0/application.c"
