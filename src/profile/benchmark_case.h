// A benchmark case is what BenchmarkDotNet gives a row: a benchmark, with one value for each of its
// parameters, under one job. Each launch of it is a process, unless the toolchain is in-process.
#pragma once

#include "base/arena.h"
#include "base/pattern.h"
#include "base/text.h"

// It borrows its texts. Each is NULL if unknown.
struct benchmark_case {
	const char *name; // with the parameters: "App.Bench.Sum(N: 100)"
	const char *job;  // its id, or else its settings: "PgoOn", "Default", "WarmupCount=1"
};

// By name, then by job. 0 if they are one case. An unknown job counts as the default one.
int benchmark_case_order(struct benchmark_case a, struct benchmark_case b);

// Its label: "App.Bench.Sum(N: 100), job PgoOn". The default job is left out.
void text_add_case(struct text *text, struct benchmark_case measured);
// The same, or NULL without memory.
const char *benchmark_case_label(struct arena *arena, struct benchmark_case measured);

// "N: 100", which is the first `*size` bytes of the result; or NULL.
const char *benchmark_case_parameters(struct benchmark_case measured, size_t *size);

// Fills in what `measured` lacks from the command line of its process, which may be NULL. Only
// that names the job, and the benchmark of a session that attached late.
MUST_USE struct clrtrace_error *benchmark_case_complete(struct benchmark_case *measured,
							const char *command_line,
							struct arena *arena);

// A pattern of cases is searched in the name, the job and the label, both as a regular expression
// and as plain text, so that a label can be typed back. A NULL pattern matches all.
MUST_USE struct clrtrace_error *case_pattern_compile(const char *what, const char *source,
						     struct pattern **pattern);
bool case_matches(struct pattern *pattern, struct benchmark_case measured);
