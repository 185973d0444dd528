// Gives each jitdump and perf map to the process that wrote it.
//
// The pid in such a file is a weak tie: ids recur, /tmp keeps old files, and a container has ids of
// its own. But code lies at random addresses, so the process that had them mapped is the writer.
#include "base/text.h"
#include "os/path.h"
#include "parsers/perf/session.h"

#include <strings.h>

enum {
	// A list can go on after perf has stopped, so only its first entries are sure to be mapped.
	PROBES = 32,
	// Searches through all processes, each of which visits every mapping.
	MOST_SEARCHES = 256,
	MOST_NEIGHBOURS = 100000, // of a source, in its folder
};

// The runtime maps its jitdump just after it has written the header.
#define JITDUMP_MAPPED_WITHIN_NS INT64_C(10000000000)

static bool is_method(const struct code_entry *entry)
{
	return !starts_with(entry->name, "stub");
}

// With W^X on, .NET 10 lists these stubs where it wrote them, and not where they run.
static bool is_misplaced(const struct code_entry *entry)
{
	return !is_method(entry) && strstr(entry->name, "<DynamicHelper>");
}

static bool is_in_place(const struct code_entry *entry)
{
	return !is_misplaced(entry);
}

// Whether the process had mapped half of the first entries of that kind. `perf inject --jit` takes
// out the JIT's memory and maps only what the jitdump lists, which may be a single stub; but then
// to the byte, so that one such match is proof enough.
static bool maps_first(struct mapping_run process, const struct code_list *list,
		       bool (*wanted)(const struct code_entry *entry))
{
	size_t probes = 0, hits = 0;
	for (size_t next = 0; next < list->entries.count && probes < PROBES; next++) {
		const struct code_entry *entry = &list->entries.items[next];
		if (!wanted(entry))
			continue;
		bool hit = false;
		for (size_t i = 0; i < process.count; i++) {
			const struct perf_mapping *mapping = &process.items[i];
			if (mapping->kind == MAPPING_INJECTED && mapping->start == entry->start &&
			    mapping->size == entry->size)
				return true;
			hit |= mapping_holds(mapping, entry->start);
		}
		probes++;
		hits += hit;
	}
	return hits && 2 * hits >= probes;
}

static bool runs_at(struct mapping_run process, const struct code_list *list)
{
	return maps_first(process, list, is_method) || maps_first(process, list, is_in_place);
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

// .NET 10 stops writing its jitdump inside one of its first stubs. That says nothing
// about the rest of the recording.
static bool broke_off(const struct code_list *list)
{
	if (list->kind != CODE_JITDUMP || !list->loss.count || list->loss.kind != LOSS_TRUNCATED)
		return false;
	vec_each(entry, &list->entries) {
		if (is_method(entry))
			return false;
	}
	return true;
}

static enum refusal refuse_content(const struct code_list *list)
{
	if (!list->entries.count)
		return REFUSAL_EMPTY;
	return broke_off(list) ? REFUSAL_BROKE_OFF : REFUSAL_NONE;
}

static enum refusal place_given(struct perf_session *session, struct code_list *list,
				size_t *searches)
{
	if (!session->mappings.count) {
		list->pid = list->own_pid;
		return list->pid != PID_UNKNOWN || (!session->joined && !session->sources.count)
			       ? REFUSAL_NONE
			       : REFUSAL_NO_PID;
	}
	struct mapping_run namesake = mappings_of_process(&session->mappings, list->own_pid);
	if (wrote(session, namesake, list))
		list->pid = list->own_pid;
	else if ((*searches)++ < MOST_SEARCHES)
		list->pid = search_writer(session, list);
	if (list->pid != PID_UNKNOWN)
		return REFUSAL_NONE;
	return session->perfcollect && !namesake.count ? REFUSAL_NOT_SAMPLED : REFUSAL_OTHER_RUN;
}

struct clrtrace_error *session_add_code_list(struct perf_session *session, struct stream *stream)
{
	struct code_list list = {0};
	struct cursor head = stream_peek(stream, FORMAT_HEAD_BYTES);
	bool jitdump = jitdump_recognizes(head);
	if (!jitdump && cursor_left(&head) && mapping_kind_of(stream->name) == MAPPING_JITDUMP)
		return error_at(CLRTRACE_ERROR_INPUT, stream->name, 0,
				"it does not start as a little-endian jitdump does");
	struct clrtrace_error *error =
		jitdump ? jitdump_read(stream, &session->strings, facts_want_code(session->facts),
				       &list)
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
	return session_add_code_list(session, &stream);
}

struct clrtrace_error *side_file_read(struct perf_session *session, enum code_list_kind kind,
				      const char *path)
{
	if (!path_exists(path))
		return NULL;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = read_file(session, path);
	if (!error || error_is_fatal(error))
		return TAKE(error);
	// The finding names the file itself.
	const char *cause = error->message;
	if (starts_with(cause, path))
		cause += strlen(path) + strspn(cause + strlen(path), ": ");
	struct code_list list = {.kind = kind,
				 .name = pool_add(&session->strings, path),
				 .refusal = REFUSAL_UNREADABLE,
				 .loss.cause = pool_add(&session->strings, cause)};
	TRY_ALLOC(list.name && list.loss.cause);
	return vec_push(&session->code_lists, list);
}

static struct clrtrace_error *try_path(struct perf_session *session, struct mapping_run process,
				       enum code_list_kind kind, const char *path)
{
	size_t known = session->code_lists.count;
	if (!has_list(session, kind, process.items->pid))
		TRY(side_file_read(session, kind, path));
	if (session->code_lists.count == known)
		return NULL;
	struct code_list *list = vec_last(&session->code_lists);
	if (!list->refusal)
		list->refusal = refuse_content(list);
	if (!list->refusal && !wrote(session, process, list))
		list->refusal = REFUSAL_OTHER_RUN;
	if (list->refusal) {
		vec_free(&list->entries);
		return NULL;
	}
	list->pid = process.items->pid;
	return use(session, list);
}

// A copy by way of Windows or a FAT disk may have changed the case of a name.
static struct clrtrace_error *list_upper_case_paths(struct perf_session *session,
						    const char *source)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	AUTO_VEC folder_entry_list entries = {0};
	int folder_size = (int)(path_base(source) - source);
	TRY(folder_list(folder_size ? path_printf("%.*s", folder_size, source).text : ".",
			MOST_NEIGHBOURS, &arena, &entries));
	vec_each(entry, &entries) {
		if (mapping_kind_of(entry->name) == MAPPING_FILE ||
		    !strpbrk(entry->name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
			continue;
		const char *path =
			pool_add(&session->strings,
				 path_printf("%.*s%s", folder_size, source, entry->name).text);
		TRY_ALLOC(path);
		TRY(vec_push(&session->upper_case_paths, path));
	}
	return NULL;
}

// Looks beside the samples, then where the runtime wrote it.
static struct clrtrace_error *look_for(struct perf_session *session, struct mapping_run process,
				       enum code_list_kind kind, const char *written)
{
	SCOPED(text_deinit) struct text path = {0};
	vec_each(source, &session->sources) {
		if (!source->path || source->use != USE_SAMPLES)
			continue;
		text_cut(&path, 0);
		text_add_bytes(&path, source->path,
			       (size_t)(path_base(source->path) - source->path));
		text_add(&path, path_base(written));
		TRY(text_check(&path));
		TRY(try_path(session, process, kind, text_string(&path)));
	}
	vec_each(other, &session->upper_case_paths) {
		if (strcasecmp(path_base(*other), path_base(written)) == 0)
			TRY(try_path(session, process, kind, *other));
	}
	return try_path(session, process, kind, written);
}

static struct clrtrace_error *look_around(struct perf_session *session, struct mapping_run process)
{
	uint32_t own_pid = process.items->pid;
	const char *jitdump = NULL;
	bool jits = false;
	for (size_t i = 0; i < process.count; i++) {
		const struct perf_mapping *mapping = &process.items[i];
		jits |= mapping->kind == MAPPING_ANONYMOUS || mapping->kind == MAPPING_INJECTED ||
			same_text(path_base(mapping->path), "libcoreclr.so");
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

static bool lies_in_a_file(struct mapping_run process, const struct code_entry *entry)
{
	for (size_t i = 0; i < process.count; i++) {
		if (process.items[i].kind == MAPPING_FILE &&
		    mapping_holds(&process.items[i], entry->start))
			return true;
	}
	return false;
}

static void emit_list(struct perf_session *session, const struct code_list *list)
{
	struct mapping_run process = mappings_of_process(&session->mappings, list->pid);
	vec_each(entry, &list->entries) {
		// A library may have come to lie where such a stub was written.
		if (is_misplaced(entry) && lies_in_a_file(process, entry))
			continue;
		struct symbol_fact symbol = {
			.evidence =
				list->kind == CODE_JITDUMP ? EVIDENCE_JITDUMP : EVIDENCE_PERF_MAP,
			.time_ns = session->off_clock ? TIME_UNKNOWN : entry->time_ns,
			.pid = list->pid,
			.start = entry->start,
			.size = entry->size,
			.name = entry->name,
			.machine = list->machine,
			.code = entry->code,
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
		list->refusal = refuse_content(list);
		if (!list->refusal)
			list->refusal = place_given(session, list, &searches);
		if (!list->refusal)
			TRY(use(session, list));
		TRY(interrupt_check());
	}
	vec_each(source, &session->sources) {
		if (session->reading->look_around && source->path && source->use == USE_SAMPLES)
			TRY(list_upper_case_paths(session, source->path));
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
