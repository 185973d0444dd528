// The entry point for all of perf's files: tells their kinds apart, and runs the steps of
// session.h.
#include "base/limits.h"
#include "parsers/perf/data.h"
#include "parsers/perf/scan.h"
#include "parsers/perf/script.h"

enum file_kind {
	FILE_FOREIGN,
	FILE_DATA,
	FILE_PIECE,
	FILE_SCRIPT,
	FILE_CODE_LIST,
	FILE_PERFINFO,
	FILE_PERFCOLLECT_LOG,
};

static enum file_kind kind_of(struct cursor head, const char *name)
{
	if (data_header_recognizes(head))
		return FILE_DATA;
	if (same_text(member_name(name), "perfcollect.log"))
		return FILE_PERFCOLLECT_LOG;
	if (perfinfo_recognizes(head))
		return FILE_PERFINFO;
	if (jitdump_recognizes(head) || mapping_kind_of(name) == MAPPING_JITDUMP ||
	    map_file_recognizes(head, name))
		return FILE_CODE_LIST;
	if (records_recognize_piece(head, name))
		return FILE_PIECE;
	return script_recognizes(head) ? FILE_SCRIPT : FILE_FOREIGN;
}

static bool recognizes(struct cursor head, const char *name)
{
	return kind_of(head, name) != FILE_FOREIGN;
}

static struct clrtrace_error *keep_file(struct perf_session *session, struct stream *stream,
					struct file **file)
{
	if (session->sources.count + session->pieces.count == LIMIT_PERF_FILES)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "%s: is past the limit of %d files of perf samples", stream->name,
				 LIMIT_PERF_FILES);
	TRY(vec_reserve(&session->sources, 1));
	TRY(vec_reserve(&session->pieces, 1));
	return stream_keep(stream, file);
}

static void note_perfcollect(struct perf_session *session, const struct stream *sign)
{
	session->perfcollect = true;
	static const struct format_traits traits = {.name = "perfcollect",
						    .recorder = RECORDER_PERF};
	facts_wrapper(session->facts, sign->name, &traits);
}

static struct clrtrace_error *add_source(struct perf_session *session, struct stream *stream,
					 bool text)
{
	struct perf_source source = {.text = text};
	if (stream->path)
		TRY_ALLOC(source.path = pool_add(&session->strings, stream->path));
	TRY(keep_file(session, stream, &source.file));
	if (session->reading->walk->members > 0 &&
	    same_text(member_name(stream->name), "perf.data.txt"))
		note_perfcollect(session, stream);
	return vec_push(&session->sources, source);
}

static struct clrtrace_error *add_piece(struct perf_session *session, struct stream *stream)
{
	struct file *file = NULL;
	TRY(keep_file(session, stream, &file));
	return vec_push(&session->pieces, file);
}

static struct clrtrace_error *add_image_loads(struct perf_session *session, struct stream *stream)
{
	uint32_t own_pid = number_in_name(stream->name, "perfinfo-", NULL);
	for (struct cursor line; stream_line(stream, &line);) {
		struct image_load load = {.own_pid = own_pid};
		TRY(perfinfo_read_line(line, &session->strings, &load));
		struct cursor text = scan_trimmed(line);
		bool blank = !cursor_left(&text);
		// The start of a load address would pass for another.
		bool cut = line_is_cut(stream, line) && !blank && !scan_suffix(&text, ";") &&
			   !scan_suffix(&text, "}");
		if (cut)
			facts_loss(session->facts, LOSS_TRUNCATED, 1, stream->name,
				   cursor_offset(&line), "the map ends inside a line");
		else if (load.path)
			TRY(image_load_add(session, &load));
		else if (!blank)
			facts_loss(session->facts, LOSS_BAD_LINE, 1, stream->name,
				   cursor_offset(&line),
				   "the line is not ImageLoad;PATH;{GUID};BASE;");
		TRY(interrupt_check());
	}
	return NULL;
}

static struct clrtrace_error *read_file(struct reading *reading, struct stream *stream)
{
	if (!reading->state)
		TRY_ALLOC(reading->state = calloc(1, sizeof(struct perf_session)));
	struct perf_session *session = reading->state;
	session->reading = reading;
	session->facts = reading->facts;
	enum file_kind kind = kind_of(stream_peek(stream, FORMAT_HEAD_BYTES), stream->name);
	switch (kind) {
	case FILE_DATA:
	case FILE_SCRIPT:
		return add_source(session, stream, kind == FILE_SCRIPT);
	case FILE_PIECE:
		return add_piece(session, stream);
	case FILE_CODE_LIST:
		return session_add_code_list(session, stream);
	case FILE_PERFINFO:
		return add_image_loads(session, stream);
	default:
		note_perfcollect(session, stream);
		return NULL;
	}
}

static struct clrtrace_error *finish(struct reading *reading)
{
	struct perf_session *session = reading->state;
	session->joined = facts_part_count(session->facts) > 0;

	TRY(sources_choose(session));
	vec_each(source, &session->sources) {
		if (source->use == USE_SAMPLES)
			TRY(session_error_to_loss(session, source,
						  source->text ? script_survey(session, source)
							       : data_emit(session, source)));
	}
	mappings_sort(&session->mappings);
	TRY(side_files_emit(session));
	vec_each(source, &session->sources) {
		if (source->text && source->use != USE_NOTHING)
			TRY(script_emit(session, source));
	}
	if (!facts_part_count(session->facts))
		TRY(TAKE(session->first_problem));
	TRY(image_maps_emit(session));
	return refusals_raise(session);
}

static void destroy(void *state)
{
	struct perf_session *session = state;
	vec_each(source, &session->sources) {
		file_close(source->file);
		idmap_deinit(&source->pid_by_tid);
	}
	vec_each(piece, &session->pieces)
		file_close(*piece);
	vec_each(list, &session->code_lists)
		vec_free(&list->entries);
	vec_free(&session->sources);
	vec_free(&session->pieces);
	vec_free(&session->code_lists);
	vec_free(&session->upper_case_paths);
	idmap_deinit(&session->used_lists);
	vec_free(&session->image_loads);
	idmap_deinit(&session->load_by_path);
	vec_free(&session->mappings);
	clrtrace_error_free(session->first_problem);
	pool_deinit(&session->strings);
	free(session);
}

const struct format perf_format = {
	.recognizes = recognizes,
	.read = read_file,
	.finish = finish,
	.destroy = destroy,
};
