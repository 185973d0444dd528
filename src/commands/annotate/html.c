// The listings and inlining trees in the data of a page, as data.d.ts describes them.
#include "commands/annotate/assembly.h"
#include "render/html/shell.h"
#include "render/names.h"

enum {
	PAGE_BYTES = 2000 * 1000, // of all listings; the row that passes it is the last
	LONGEST_LISTING = 8000,	  // instructions
	OFFSETS_SHOWN = 25,
	INLININGS_SHOWN = 500,
};

struct listing_writer {
	struct json *json;
	const struct trace *trace;
	const struct sources *sources;
	uint64_t end; // of the room, in the output
	struct text text;
	VEC(const char *) remedies;
};

static uint64_t bytes_written(const struct out *out)
{
	return out->written_bytes + (uint64_t)(out->at - out->buffer);
}

static bool has_room(const struct listing_writer *writer)
{
	return bytes_written(writer->json->out) < writer->end;
}

static void write_samples(struct listing_writer *writer, const char *key, struct sample_tally tally)
{
	if (tally.samples)
		json_uint(writer->json, key,
			  shown_weight(writer->trace, tally.samples, tally.weight));
}

static void write_if(struct json *json, const char *key, uint64_t value)
{
	if (value)
		json_uint(json, key, value);
}

static void write_line(struct listing_writer *writer, const struct instruction *place)
{
	if (place->line)
		text_printf(&writer->text, "%s:%" PRIu32, path_base(place->file), place->line);
	else if (place->il_offset == IL_PROLOG || place->il_offset == IL_EPILOG)
		text_add(&writer->text, place->il_offset == IL_PROLOG ? "prolog" : "epilog");
	html_take_text(writer->json, "line", &writer->text);
}

static bool is_same_line(const struct instruction *a, const struct instruction *b)
{
	return a->line == b->line && (!a->line || same_text(a->file, b->file));
}

static void write_row(struct listing_writer *writer, const struct assembly_row *row, bool first,
		      bool hot)
{
	struct json *json = writer->json;
	const struct machine_instruction *machine = row->machine;
	json_begin_list(json, NULL);
	json_uint(json, NULL, machine->offset);
	json_text(json, NULL, machine->text);
	json_begin_object(json, NULL);
	write_samples(writer, "self", row->place.self);
	write_samples(writer, "inCallee", row->in_callee);
	write_if(json, "hot", hot);
	write_if(json, "depth", row->loop.depth);
	write_if(json, "funclet", row->funclet);
	write_if(json, "cold", machine->cold && !machine->offset);
	if (machine->labelled)
		json_text(json, "label", label_name(machine->cold, machine->offset).text);
	if (row->callee.shown)
		json_text(json, "calls", row->callee.shown);
	write_if(json, "observed", row->callee.observed + (uint64_t)row->callee.others);
	if (first ? row->place.line != 0 : !is_same_line(&row->place, &row[-1].place))
		write_line(writer, &row->place);
	json_end_object(json);
	json_end_list(json);
}

static void write_instructions(struct listing_writer *writer,
			       const struct annotated_version *annotated)
{
	const struct assembly *assembly = annotated->assembly;
	bool hot[LONGEST_LISTING] = {0};
	assembly_mark_hot(annotated, hot);
	json_begin_list(writer->json, "instructions");
	for (size_t i = 0; i < assembly->count && has_room(writer); i++)
		write_row(writer, &assembly->rows[i], i == 0, hot[i]);
	json_end_list(writer->json);
}

static void write_offsets(struct listing_writer *writer, const struct annotated_version *annotated)
{
	struct json *json = writer->json;
	json_uint(json, "offsetCount", annotated->instructions.count);
	json_begin_list(json, "offsets");
	vec_each(instruction, &annotated->instructions) {
		if (instruction->rank >= OFFSETS_SHOWN || !has_room(writer))
			continue;
		json_begin_object(json, NULL);
		json_uint(json, "offset", instruction->offset);
		write_if(json, "cold", instruction->cold);
		write_samples(writer, "self", instruction->self);
		if (instruction->il_offset >= 0)
			json_int(json, "il", instruction->il_offset);
		write_line(writer, instruction);
		json_end_object(json);
	}
	json_end_list(json);
}

static const char *lack_of(enum finding_id why)
{
	switch (why) {
	case FINDING_NO_JITDUMP:
		return "the recording holds no jitted code";
	case FINDING_NOT_IN_JITDUMP:
		return "the jitdump has no whole record of it";
	case FINDING_NO_R2R_CODE:
		return "no image is shown to hold this body";
	case FINDING_UNVERIFIED_CODE:
		return "its image may be another compilation than the one that ran";
	case FINDING_NO_ELF_CODE:
		return "no ELF file is shown to be the one that ran";
	default:
		return "there are no bytes of it";
	}
}

static void write_lack(struct listing_writer *writer, const struct process *process,
		       const struct annotated_version *annotated)
{
	if (annotated->version->tier == TIER_UNSEEN) {
		json_text(writer->json, "lack", "the trace has no event of this version");
		return;
	}
	enum finding_id why = annotated->unreadable ? FINDING_CODE_UNREADABLE
						    : sources_why_no_code(writer->sources, process,
									  annotated->version);
	json_text(writer->json, "lack",
		  annotated->unreadable ? annotated->unreadable : lack_of(why));
	const struct recording_setup setup = {.recorder = writer->trace->recorder};
	const char *remedy = finding_remedy(why, &setup);
	size_t index = 0;
	while (index < writer->remedies.count && writer->remedies.items[index] != remedy)
		index++;
	if (index == writer->remedies.count)
		out_fail(writer->json->out, vec_push(&writer->remedies, remedy));
	json_uint(writer->json, "remedy", index);
}

static void write_inlining(struct listing_writer *writer, const struct annotated_version *annotated)
{
	struct json *json = writer->json;
	write_if(json, "inliningLost", annotated->inlining_lost);
	if (!annotated->inlining_known)
		return;
	json_uint(json, "inliningCount", annotated->inlining.count);
	json_begin_list(json, "inlining");
	for (size_t i = 0; i < MIN(annotated->inlining.count, INLININGS_SHOWN) && has_room(writer);
	     i++) {
		const struct inlining_node *node = &annotated->inlining.items[i];
		json_begin_list(json, NULL);
		json_uint(json, NULL, node->depth);
		text_add_readable_name(&writer->text, &node->inlining->inlinee, NULL);
		html_take_text(json, NULL, &writer->text);
		json_text(json, NULL,
			  node->cached_reason ? node->cached_reason : node->inlining->refusal);
		json_end_list(json);
	}
	json_end_list(json);
}

static void write_version(struct listing_writer *writer, const struct process *process,
			  const struct annotated_version *annotated)
{
	struct json *json = writer->json;
	const struct assembly *assembly = annotated->assembly;
	json_begin_object(json, NULL);
	json_text(json, "tier", tier_name(annotated->version->tier));
	write_samples(writer, "self", annotated->self);
	if (assembly)
		json_uint(json, "instructionCount", assembly->count);
	else
		write_lack(writer, process, annotated);
	if (assembly && assembly->count <= LONGEST_LISTING)
		write_instructions(writer, annotated);
	else
		write_offsets(writer, annotated);
	write_inlining(writer, annotated);
	json_end_object(json);
}

static void write_method(struct listing_writer *writer, const struct annotated_method *method,
			 size_t position)
{
	struct json *json = writer->json;
	json_begin_object(json, NULL);
	json_uint(json, "method", position);
	json_begin_list(json, "versions");
	vec_each(annotated, &method->versions) {
		if (has_room(writer))
			write_version(writer, method->process, annotated);
	}
	json_end_list(json);
	json_end_object(json);
}

// The processes share the room by the size of their code.
static uint64_t room_of(const struct page_listings *listings, const struct process *process)
{
	uint64_t own = 0, all = 0;
	vec_each(method, &listings->methods) {
		own += method->process == process ? method->code_size : 0;
		all += method->code_size;
	}
	return PAGE_BYTES * own / MAX(all, 1);
}

void write_listings_html(struct json *json, const struct page_listings *listings,
			 const struct process *process)
{
	struct listing_writer writer = {json, listings->analysis->trace, listings->sources,
					.end = bytes_written(json->out) +
					       room_of(listings, process)};
	json_begin_object(json, "listings");
	json_bool(json, "atSafePoints", trace_samples_all_threads(writer.trace));
	json_begin_list(json, "methods");
	for (size_t i = 0; i < listings->methods.count && has_room(&writer); i++) {
		if (listings->methods.items[i].process == process)
			write_method(&writer, &listings->annotation.methods.items[i],
				     listings->methods.items[i].position);
	}
	json_end_list(json);
	json_texts(json, "remedies", writer.remedies.items, writer.remedies.count);
	json_end_object(json);
	text_deinit(&writer.text);
	vec_free(&writer.remedies);
}
