// With --asm: every instruction of a version, with its samples, its source line and what it calls.
#pragma once

#include "commands/annotate/annotate.h"
#include "parsers/machine/control_flow.h"
#include "profile/callees.h"
#include "render/json.h"

struct assembly_row {
	const struct machine_instruction *machine;
	const uint8_t *bytes;
	struct instruction place;      // its IL offset, its line and its self samples
	struct sample_tally in_callee; // samples with a frame that returns behind it
	struct callee callee;
	struct loop_place loop;
	bool funclet;	     // one starts here
	uint32_t last_stack; // that `in_callee` counts
};

struct assembly {
	enum code_source source;
	struct disassembly disassembly;
	struct assembly_row *rows; // one for each of its instructions
	size_t count;
	struct arena arena;
};

void assembly_destroy(struct assembly *assembly);

// Gives each version its `assembly`, or raises a finding in `sources`. They borrow from `callees`.
MUST_USE struct clrtrace_error *annotation_add_assembly(struct annotation *annotation,
							const struct analysis *analysis,
							struct sources *sources,
							struct callees *callees);

// The members "instructions" and "code_source". `assembly` may be NULL.
void write_assembly_json(struct json *json, const struct trace *trace,
			 const struct assembly *assembly);

// Marks each row that is in a block with samples to speak of, or near one. Without any samples it
// marks none, and returns false.
bool assembly_mark_hot(const struct annotated_version *annotated, bool *kept);

// Unless `whole`, blocks with next to no samples are folded.
void write_assembly_page(struct page *page, const struct annotated_version *annotated, bool whole);
