// Gives each jitdump and perf map to the process that wrote it.
//
// The pid in such a file is a weak tie: ids recur, /tmp keeps old files, and a container has ids of
// its own. But code lies at random addresses, so the process that had them mapped is the writer.
#include "base/text.h"
#include "parsers/perf/session.h"

enum {
	// A list can go on after perf has stopped, so only its first entries are sure to be mapped.
	PROBES = 32,
	// Searches through all processes, each of which visits every mapping.
	MOST_SEARCHES = 256,
};

// The runtime maps its jitdump just after it has written the header.
#define JITDUMP_MAPPED_WITHIN_NS INT64_C(10000000000)

static bool runs_at(struct mapping_run process, const struct code_list *list)
{
	size_t probes = MIN(list->entries.count, PROBES);
	uint64_t hits = 0;
	for (size_t i = 0; i < process.count; i++) {
		for (size_t probe = 0; probe < probes; probe++) {
			if (mapping_holds(&process.items[i], list->entries.items[probe].start))
				hits |= UINT64_C(1) << probe;
		}
	}
	return 2 * (size_t)__builtin_popcountll(hits) >= probes;
}

// Without address randomization two runs agree on addresses, and only this tells them apart.
static bool is_of_another_time(const struct perf_session *session, struct mapping_run process,
			       const struct code_list *list)
{
	if (session->off_clock || list->created_ns == TIME_UNKNOWN)
		return false;
	bool mapped = false;
	for (size_t i = 0; i < process.count; i++) {
		const struct perf_mapping *mapping = &process.items[i];
		if (mapping->kind != MAPPING_JITDUMP || mapping->time_ns == TIME_UNKNOWN)
			continue;
		int64_t delay_ns = mapping->time_ns - list->created_ns;
		if (delay_ns >= 0 && delay_ns < JITDUMP_MAPPED_WITHIN_NS)
			return false;
		mapped = true;
	}
	return mapped;
}

static bool wrote(const struct perf_session *session, struct mapping_run process,
		  const struct code_list *list)
{
	return process.count && runs_at(process, list) &&
	       !is_of_another_time(session, process, list);
}

static struct mapping_run process_from(const mapping_list *mappings, size_t index)
{
	return mappings_of_process(mappings, mappings->items[index].pid);
}

// The one process that fits, or PID_UNKNOWN.
static uint32_t search_writer(const struct perf_session *session, const struct code_list *list)
{
	uint32_t writer = PID_UNKNOWN;
	for (size_t i = 0; i < session->mappings.count;) {
		struct mapping_run process = process_from(&session->mappings, i);
		if (wrote(session, process, list)) {
			if (writer != PID_UNKNOWN)
				return PID_UNKNOWN;
			writer = session->mappings.items[i].pid;
		}
		i += process.count;
	}
	return writer;
}

static bool has_list(const struct perf_session *session, enum code_list_kind kind, uint32_t pid)
{
	return idmap_get(&session->used_lists, idmap_pair(kind, pid)) != ID_NONE;
}

static struct clrtrace_error *use(struct perf_session *session, struct code_list *list)
{
	list->used = true;
	return idmap_put(&session->used_lists, idmap_pair(list->kind, list->pid),
			 (uint32_t)(list - session->code_lists.items));
}

static void leave_out(struct perf_session *session, const struct code_list *list, const char *why)
{
	facts_raise(session->facts, FINDING(SIDE_FILE_IGNORED, list->name, why));
}

// .NET 10 stops writing its jitdump inside one of its first stubs. That says nothing
// about the rest of the recording.
static bool broke_off(struct perf_session *session, const struct code_list *list)
{
	if (list->kind != CODE_JITDUMP || !list->entries.count || !list->loss.count ||
	    list->loss.kind != LOSS_TRUNCATED)
		return false;
	vec_each(entry, &list->entries) {
		if (!starts_with(entry->name, "stub"))
			return false;
	}
	// One that was given can also be found.
	if (session->last_broken_pid == list->own_pid)
		return true;
	session->last_broken_pid = list->own_pid;
	facts_raise(session->facts, FINDING(JITDUMP_BROKE_OFF, list->name));
	return true;
}

// Returns whether the list is to be used.
static bool place_given(struct perf_session *session, struct code_list *list, size_t *searches)
{
	if (!session->mappings.count) {
		list->pid = list->own_pid;
		if (list->pid != PID_UNKNOWN || (!session->joined && !session->sources.count))
			return true;
		leave_out(session, list, "its name does not say which process wrote it");
		return false;
	}
	if (wrote(session, mappings_of_process(&session->mappings, list->own_pid), list))
		list->pid = list->own_pid;
	else if ((*searches)++ < MOST_SEARCHES)
		list->pid = search_writer(session, list);
	// perfcollect gathers the files of processes that have long ended.
	if (list->pid == PID_UNKNOWN && !session->perfcollect)
		leave_out(session, list, "no sampled process had code at its addresses");
	return list->pid != PID_UNKNOWN;
}

struct clrtrace_error *session_add_code_list(struct perf_session *session, struct stream *stream)
{
	struct code_list list = {0};
	struct clrtrace_error *error = jitdump_recognizes(stream_peek(stream, FORMAT_HEAD_BYTES))
					       ? jitdump_read(stream, &session->strings, &list)
					       : map_file_read(stream, &session->strings, &list);
	if (!error)
		error = vec_push(&session->code_lists, list);
	if (error)
		vec_free(&list.entries);
	return error;
}

static struct clrtrace_error *read_file(struct perf_session *session, const char *path)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(path, &file));
	struct file_range range = {file, 0, file->size};
	SCOPED(stream_deinit) struct stream stream = stream_from_file(&range);
	struct cursor head = stream_peek(&stream, FORMAT_HEAD_BYTES);
	if (!jitdump_recognizes(head) && !map_file_recognizes(head, path))
		return NULL;
	return session_add_code_list(session, &stream);
}

struct clrtrace_error *side_file_read(struct perf_session *session, const char *path)
{
	AUTO(clrtrace_error_free) struct clrtrace_error *error = read_file(session, path);
	return error && error_is_fatal(error) ? TAKE(error) : NULL;
}

// Another run's file is passed over.
static struct clrtrace_error *try_path(struct perf_session *session, struct mapping_run process,
				       const char *path)
{
	size_t known = session->code_lists.count;
	TRY(side_file_read(session, path));
	if (session->code_lists.count == known)
		return NULL;
	struct code_list *list = vec_last(&session->code_lists);
	if (list->entries.count && wrote(session, process, list) && !broke_off(session, list)) {
		list->pid = process.items->pid;
		return use(session, list);
	}
	vec_free(&list->entries);
	session->code_lists.count--;
	return NULL;
}

// Looks beside the samples, then where the runtime wrote it.
static struct clrtrace_error *look_for(struct perf_session *session, struct mapping_run process,
				       enum code_list_kind kind, const char *written)
{
	uint32_t pid = process.items->pid;
	SCOPED(text_deinit) struct text path = {0};
	vec_each(source, &session->sources) {
		if (!source->path || source->use != USE_SAMPLES || has_list(session, kind, pid))
			continue;
		text_cut(&path, 0);
		text_add_bytes(&path, source->path,
			       (size_t)(path_base(source->path) - source->path));
		text_add(&path, path_base(written));
		TRY(text_check(&path));
		TRY(try_path(session, process, text_string(&path)));
	}
	return has_list(session, kind, pid) ? NULL : try_path(session, process, written);
}

static struct clrtrace_error *look_around(struct perf_session *session, struct mapping_run process)
{
	uint32_t own_pid = process.items->pid;
	const char *jitdump = NULL;
	bool jits = false;
	for (size_t i = 0; i < process.count; i++) {
		const struct perf_mapping *mapping = &process.items[i];
		jits |= mapping->kind == MAPPING_ANONYMOUS || mapping->kind == MAPPING_INJECTED;
		if (mapping->kind == MAPPING_JITDUMP)
			jitdump = mapping->path;
		if (mapping_inner_pid(mapping) != PID_UNKNOWN)
			own_pid = mapping_inner_pid(mapping);
	}
	if (!jits || own_pid >= PID_KERNEL)
		return NULL;
	// PerfMapJitDumpPath moves both files.
	SCOPED(text_deinit) struct text path = {0};
	const char *model = jitdump ? jitdump : "/tmp/";
	size_t folder_size = (size_t)(path_base(model) - model);
	text_add_bytes(&path, model, folder_size);
	text_printf(&path, "jit-%" PRIu32 ".dump", own_pid);
	TRY(look_for(session, process, CODE_JITDUMP, text_string(&path)));
	text_cut(&path, folder_size);
	text_printf(&path, "perf-%" PRIu32 ".map", own_pid);
	TRY(look_for(session, process, CODE_PERF_MAP, text_string(&path)));
	return text_check(&path);
}

// Several containers can each have a process 1. Then the id says nothing.
static struct clrtrace_error *emit_aliases(struct perf_session *session)
{
	SCOPED(idmap_deinit) struct idmap outer_by_inner = {0};
	vec_each(list, &session->code_lists) {
		if (!list->used || list->own_pid == PID_UNKNOWN)
			continue;
		uint32_t known = idmap_get(&outer_by_inner, list->own_pid);
		TRY(idmap_put(&outer_by_inner, list->own_pid,
			      known == ID_NONE || known == list->pid ? list->pid : PID_KERNEL));
	}
	vec_each(list, &session->code_lists) {
		if (list->used && list->own_pid != list->pid &&
		    !has_list(session, CODE_JITDUMP, list->own_pid) &&
		    !has_list(session, CODE_PERF_MAP, list->own_pid))
			facts_pid_alias(session->facts, list->own_pid,
					idmap_get(&outer_by_inner, list->own_pid));
	}
	return NULL;
}

static void emit_list(struct perf_session *session, const struct code_list *list)
{
	vec_each(entry, &list->entries) {
		struct symbol_fact symbol = {
			.evidence =
				list->kind == CODE_JITDUMP ? EVIDENCE_JITDUMP : EVIDENCE_PERF_MAP,
			.time_ns = session->off_clock ? TIME_UNKNOWN : entry->time_ns,
			.pid = list->pid,
			.start = entry->start,
			.size = entry->size,
			.name = entry->name,
		};
		facts_symbol(session->facts, &symbol);
	}
	// Nearly every bad line of a perf map is a name that the jitdump has whole.
	if (list->kind == CODE_JITDUMP || !has_list(session, CODE_JITDUMP, list->pid))
		code_list_emit_loss(list, session->facts);
}

struct clrtrace_error *side_files_emit(struct perf_session *session)
{
	size_t searches = 0;
	vec_each(list, &session->code_lists) {
		if (list->kind == CODE_IMAGE_MAP)
			continue;
		if (!list->entries.count)
			code_list_emit_loss(list, session->facts);
		else if (!broke_off(session, list) && place_given(session, list, &searches))
			TRY(use(session, list));
		TRY(interrupt_check());
	}
	for (size_t i = 0; session->reading->look_around && i < session->mappings.count;) {
		struct mapping_run process = process_from(&session->mappings, i);
		TRY(look_around(session, process));
		i += process.count;
	}
	TRY(emit_aliases(session));
	vec_each(list, &session->code_lists) {
		if (list->used)
			emit_list(session, list);
	}
	return facts_check(session->facts);
}
