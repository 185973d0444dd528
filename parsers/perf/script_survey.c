// The quiet passes over perf script's text, for what must be known before its first sample is
// emitted.
#include "parsers/perf/scan.h"
#include "parsers/perf/script.h"

// perf inject puts a body after the ELF header, and since Linux 6.0 after a program header too.
enum {
	OLD_INJECTED_CODE_OFFSET = 0x40,
	INJECTED_CODE_OFFSET = 0x80,
};

struct clrtrace_error *script_measure(struct perf_source *source)
{
	struct file_range range = {source->file, 0, source->file->size};
	SCOPED(stream_deinit) struct stream stream = stream_from_file(&range);
	for (struct cursor line; stream_line(&stream, &line);) {
		struct script_heading heading;
		if (!script_line_matters(&line) || !script_parse_heading(line, &heading))
			continue;
		if (!script_is_side_band(&heading))
			extent_add(&source->extent, heading.at);
		TRY(interrupt_check());
	}
	source->start_ns = source->extent.first_ns;
	return TAKE(stream.error);
}

static struct clrtrace_error *note_mmap(struct perf_session *session, struct perf_source *source,
					const struct script_heading *heading)
{
	struct perf_mapping mmap = {.time_ns = heading->at.time_ns ? heading->at.time_ns
								   : TIME_UNKNOWN};
	struct cursor path;
	if (!script_parse_mmap(heading, &mmap, &path))
		return NULL;
	mmap.path = cursor_chars(&path);
	TRY(session_add_mapping(session, mmap, cursor_left(&path)));
	mapping_emit(session->facts, vec_last(&session->mappings));
	if (mmap.pid == PID_KERNEL)
		return NULL;
	TRY(idmap_put(&source->pid_by_tid, mmap.pid, mmap.pid));
	// What perf made up for the mappings from before its start has neither a time nor a thread.
	bool real = heading->timed ? heading->at.time_ns != 0 : heading->at.tid != 0;
	return real ? idmap_put(&source->pid_by_tid, heading->at.tid, mmap.pid) : NULL;
}

// By default perf prints no pid. The files of jitted code have it in their names.
static struct clrtrace_error *note_frame(struct perf_session *session, struct perf_source *source,
					 uint64_t tid, const struct script_frame *frame)
{
	struct cursor file = frame->file;
	if (!scan_suffix(&file, ".map") && !memmem(file.at, cursor_left(&file), "jitted-", 7))
		return NULL;
	const char *path = mapping_path(&session->strings, cursor_chars(&frame->file),
					cursor_left(&frame->file));
	TRY_ALLOC(path);
	uint32_t pid = number_in_name(path, "jitted-", NULL);
	if (pid == PID_UNKNOWN)
		pid = number_in_name(path, "perf-", NULL);
	else if (frame->address < INJECTED_CODE_OFFSET)
		source->injected_code_offset = OLD_INJECTED_CODE_OFFSET;
	if (pid == PID_UNKNOWN || idmap_get(&source->pid_by_tid, tid) != ID_NONE)
		return NULL;
	TRY(idmap_put(&source->pid_by_tid, pid, pid));
	return idmap_put(&source->pid_by_tid, tid, pid);
}

struct clrtrace_error *script_survey(struct perf_session *session, struct perf_source *source)
{
	struct file_range range = {source->file, 0, source->file->size};
	SCOPED(stream_deinit) struct stream stream = stream_from_file(&range);
	source->injected_code_offset = INJECTED_CODE_OFFSET;
	uint64_t tid = TID_UNKNOWN;
	for (struct cursor line; stream_line(&stream, &line);) {
		struct script_heading heading;
		struct script_frame frame;
		if (!script_line_matters(&line))
			continue;
		if (script_parse_heading(line, &heading)) {
			tid = heading.at.tid;
			if (!heading.timed)
				TRY(session_off_clock(session, source->file->name));
			if (script_is_side_band(&heading))
				TRY(note_mmap(session, source, &heading));
			else if (script_parse_lone_frame(&heading, &frame))
				TRY(note_frame(session, source, tid, &frame));
			TRY(facts_check(session->facts));
		} else if (script_parse_frame(line, &frame)) {
			TRY(note_frame(session, source, tid, &frame));
		}
	}
	return TAKE(stream.error);
}
