// The manual page and the shell completions, made at build time from the tables of commands.
#pragma once

#include "cli/cli.h"

void write_manual(struct out *out);
void write_bash_completion(struct out *out);
void write_zsh_completion(struct out *out);
void write_findings_page(struct out *out);
