#include "parsers/perf/data.h"

#include "base/limits.h"
#include "parsers/common.h"
#include "parsers/perf/samples.h"

#include <stdio.h>
#include <time.h>

enum {
	PIPE_HEADER_BYTES = 16,
	FILE_HEADER_BYTES = 104,
	SECTION_BYTES = 16,
	FIRST_ATTR_BYTES = 64, // later kernels append to it
	ATTR_CLOCK_OFFSET = 92,
	ATTR_MAX_STACK_OFFSET = 108,
	MISC_BUILD_ID_SIZE = 1 << 15,
};

enum attr_flag {
	ATTR_INHERIT = 1 << 1,
	ATTR_FREQUENCY = 1 << 10,
	ATTR_SAMPLE_ID_ALL = 1 << 18,
	ATTR_EXCLUDE_CALLCHAIN_USER = 1 << 22,
	ATTR_USE_CLOCKID = 1 << 25,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_ARCH = 6,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
};

struct data_section {
	uint64_t offset, size;
};

static struct data_section read_section(struct cursor *c)
{
	uint64_t offset = cursor_u64(c);
	return (struct data_section){offset, cursor_u64(c)};
}

// A section that is not in the file gives a failed cursor.
static struct clrtrace_error *load_section(const struct file *file, struct data_section section,
					   struct loaded_bytes *bytes)
{
	if (section.offset <= file->size && section.size <= file->size - section.offset &&
	    section.size <= LIMIT_BLOCK_BYTES)
		return load_bytes(file, section.offset, (size_t)section.size, bytes);
	bytes->cursor = cursor_over(NULL, 0, section.offset);
	cursor_fail(&bytes->cursor);
	return NULL;
}

// For a file that lacks perf's own names.
static const char *default_event_name(struct pool *strings, uint32_t type, uint64_t config)
{
	static const char *const names[][6] = {
		{"cycles", "instructions", "cache-references", "cache-misses", "branches",
		 "branch-misses"},
		{"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
		 "minor-faults"},
	};
	if (type < COUNT_OF(names) && config < COUNT_OF(names[0]))
		return names[type][config];
	char name[48];
	snprintf(name, sizeof(name), "event-%" PRIu32 "-0x%" PRIx64, type, config);
	return pool_add(strings, name);
}

static struct clrtrace_error *add_attr(struct data_header *header, struct cursor attr)
{
	if (header->events.count == LIMIT_PERF_EVENTS)
		return error_at(CLRTRACE_ERROR_LIMIT, header->file->name, cursor_offset(&attr),
				"more than %d perf events", LIMIT_PERF_EVENTS);
	struct cursor clock = cursor_from(&attr, ATTR_CLOCK_OFFSET);
	struct cursor max_stack = cursor_from(&attr, ATTR_MAX_STACK_OFFSET);
	struct perf_event event = {0};
	uint32_t type = cursor_u32(&attr);
	cursor_skip(&attr, sizeof(uint32_t));
	TRY_ALLOC(event.name = default_event_name(header->strings, type, cursor_u64(&attr)));
	event.period = cursor_u64(&attr);
	event.sample_fields = cursor_u64(&attr);
	event.read_format = cursor_u64(&attr);

	uint64_t flags = cursor_u64(&attr);
	event.by_frequency = flags & ATTR_FREQUENCY;
	event.inherited = flags & ATTR_INHERIT;
	event.has_trailer = flags & ATTR_SAMPLE_ID_ALL;
	event.monotonic = (event.sample_fields & SAMPLE_TIME) && (flags & ATTR_USE_CLOCKID) &&
			  cursor_u32(&clock) == CLOCK_MONOTONIC;
	if (event.sample_fields & SAMPLE_CALLCHAIN) {
		uint16_t depth = cursor_u16(&max_stack);
		event.depth_limit = depth ? depth : PERF_DEFAULT_MAX_STACK;
		event.lacks_user_chain = flags & ATTR_EXCLUDE_CALLCHAIN_USER;
	}
	return vec_push(&header->events, event);
}

// The kernel's ids for the last event: one for each processor and thread.
static struct clrtrace_error *add_ids(struct data_header *header, struct cursor ids)
{
	while (cursor_left(&ids) >= sizeof(uint64_t))
		TRY(idmap_put(&header->event_by_id, cursor_u64(&ids),
			      (uint32_t)header->events.count - 1));
	return NULL;
}

struct clrtrace_error *data_header_add_event(struct data_header *header, struct cursor *c)
{
	struct cursor size = cursor_from(c, sizeof(uint32_t));
	uint32_t stated = cursor_u32(&size);
	struct cursor attr = cursor_take(c, MAX(stated, FIRST_ATTR_BYTES));
	if (cursor_failed(c))
		return NULL;
	TRY(add_attr(header, attr));
	return add_ids(header, *c);
}

struct clrtrace_error *data_header_add_build_id(struct data_header *header, uint16_t misc,
						struct cursor *c)
{
	struct file_identity identity = {0};
	cursor_skip(c, sizeof(uint32_t)); // pid
	cursor_copy(c, identity.build_id, PERF_BUILD_ID_BYTES);
	uint8_t size = (uint8_t)cursor_u32(c);
	identity.build_id_size =
		misc & MISC_BUILD_ID_SIZE ? MIN(size, PERF_BUILD_ID_BYTES) : PERF_BUILD_ID_BYTES;
	const char *path = cursor_string(c);
	if (cursor_failed(c))
		return NULL;
	TRY_ALLOC(path = pool_add(header->strings, path));

	uint32_t index = idmap_get(&header->build_id_by_path, pool_id(path));
	if (index == ID_NONE) {
		TRY(vec_push(&header->build_ids, identity));
		return idmap_put(&header->build_id_by_path, pool_id(path),
				 (uint32_t)header->build_ids.count - 1);
	}
	// Two containers can have different files at one path, and nothing says which was whose.
	struct file_identity *known = &header->build_ids.items[index];
	if (memcmp(known->build_id, identity.build_id, sizeof(identity.build_id)) != 0)
		known->build_id_size = 0;
	return NULL;
}

void data_header_identify(const struct data_header *header, const char *path,
			  struct file_identity *identity)
{
	uint32_t index = idmap_get(&header->build_id_by_path, pool_id(path));
	if (index == ID_NONE || !header->build_ids.items[index].build_id_size)
		return;
	const struct file_identity *known = &header->build_ids.items[index];
	identity->build_id_size = known->build_id_size;
	memcpy(identity->build_id, known->build_id, sizeof(known->build_id));
}

static struct clrtrace_error *read_build_ids(struct data_header *header, struct cursor *c)
{
	while (cursor_left(c)) {
		cursor_skip(c, sizeof(uint32_t));
		uint16_t misc = cursor_u16(c);
		struct cursor body = cursor_take(c, (uint64_t)cursor_u16(c) - sizeof(uint64_t));
		TRY(data_header_add_build_id(header, misc, &body));
	}
	return NULL;
}

// A length, then that many bytes of text and padding.
static const char *read_padded_string(struct cursor *c)
{
	struct cursor padded = cursor_take(c, cursor_u32(c));
	return cursor_string(&padded);
}

static struct clrtrace_error *read_event_names(struct data_header *header, struct cursor *c)
{
	uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);
	if (count != header->events.count)
		return NULL;
	vec_each(event, &header->events) {
		cursor_skip(c, attr_size);
		uint64_t id_count = cursor_u32(c);
		const char *name = read_padded_string(c);
		cursor_skip(c, id_count * sizeof(uint64_t));
		if (*name)
			TRY_ALLOC(event->name = pool_add(header->strings, name));
	}
	return NULL;
}

static const char *arch_from_uname(const char *machine)
{
	if (same_text(machine, "x86_64"))
		return "x64";
	if (same_text(machine, "aarch64") || same_text(machine, "arm64"))
		return "arm64";
	if (starts_with(machine, "arm"))
		return "arm";
	return same_text(machine, "i686") || same_text(machine, "i386") ? "x86" : NULL;
}

static void read_clock(struct data_header *header, struct cursor *c)
{
	cursor_skip(c, 2 * sizeof(uint32_t)); // version and clock
	uint64_t unix_ns = cursor_u64(c), clock_ns = cursor_u64(c);
	if (cursor_failed(c) || clock_ns > TIME_MAX)
		return;
	header->clock_unix_ms = (int64_t)(unix_ns / 1000000);
	header->clock_ns = (int64_t)clock_ns;
}

struct clrtrace_error *data_header_add_feature(struct data_header *header, uint64_t feature,
					       struct cursor *c)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		return read_build_ids(header, c);
	case FEATURE_EVENT_DESC:
		return read_event_names(header, c);
	case FEATURE_ARCH:
		header->arch = arch_from_uname(read_padded_string(c));
		return NULL;
	case FEATURE_CLOCK_DATA:
		read_clock(header, c);
		return NULL;
	default:
		return NULL;
	}
}

static struct clrtrace_error *read_feature(struct data_header *header, unsigned feature,
					   struct data_section section)
{
	const uint64_t used = 1 << FEATURE_BUILD_ID | 1 << FEATURE_ARCH | 1 << FEATURE_EVENT_DESC |
			      1 << FEATURE_CLOCK_DATA;
	if (!(used >> feature & 1))
		return NULL;
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	TRY(load_section(header->file, section, &bytes));
	struct cursor c = bytes.cursor;
	TRY(data_header_add_feature(header, feature, &c));
	if (cursor_failed(&c)) {
		header->damage = "a section of the header is cut or damaged";
		header->damage_offset = cursor_offset(&c);
	}
	return NULL;
}

// After the records comes one section for each bit of `features`.
static struct clrtrace_error *read_features(struct data_header *header, uint64_t features)
{
	struct data_section where = {header->records_offset + header->records_size,
				     (uint64_t)__builtin_popcountll(features) * SECTION_BYTES};
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	TRY(load_section(header->file, where, &bytes));
	struct cursor table = bytes.cursor;
	if (cursor_failed(&table)) {
		header->damage = "the sections after the records are missing";
		header->damage_offset = where.offset;
		return NULL;
	}
	for (unsigned feature = 0; feature < 64; feature++) {
		if (features >> feature & 1)
			TRY(read_feature(header, feature, read_section(&table)));
	}
	return NULL;
}

static struct clrtrace_error *read_id_section(struct data_header *header,
					      struct data_section section, uint64_t *id_count)
{
	*id_count += section.size / sizeof(uint64_t);
	if (*id_count > LIMIT_PERF_EVENT_IDS)
		return error_at(CLRTRACE_ERROR_LIMIT, header->file->name, section.offset,
				"more than %d ids of perf events", LIMIT_PERF_EVENT_IDS);
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	TRY(load_section(header->file, section, &bytes));
	return add_ids(header, bytes.cursor);
}

// Each entry is an attr, then the section of its ids.
static struct clrtrace_error *read_events(struct data_header *header, struct data_section section,
					  uint64_t entry_size)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	TRY(load_section(header->file, section, &bytes));
	struct cursor c = bytes.cursor;
	if (entry_size < FIRST_ATTR_BYTES + SECTION_BYTES || cursor_left(&c) < entry_size)
		return error_at(CLRTRACE_ERROR_INPUT, header->file->name, section.offset,
				"the list of perf events is missing or damaged");
	for (uint64_t id_count = 0; cursor_left(&c) >= entry_size;) {
		TRY(add_attr(header, cursor_take(&c, entry_size - SECTION_BYTES)));
		TRY(read_id_section(header, read_section(&c), &id_count));
	}
	return NULL;
}

static struct clrtrace_error *read_file_header(struct data_header *header, struct cursor *c)
{
	const struct file *file = header->file;
	uint64_t entry_size = cursor_u64(c);
	struct data_section attrs = read_section(c), records = read_section(c);
	cursor_skip(c, SECTION_BYTES);
	uint64_t features = cursor_u64(c);
	if (cursor_failed(c) || records.offset > file->size)
		return error_at(CLRTRACE_ERROR_INPUT, file->name, file->size,
				"the file ends inside perf's header");
	TRY(read_events(header, attrs, entry_size));

	uint64_t present = file->size - records.offset;
	header->split = features >> FEATURE_DIR_FORMAT & 1;
	header->unfinished = records.size > present || (!records.size && !header->split);
	header->records_offset = records.offset;
	header->records_size = header->unfinished ? present : records.size;
	return header->unfinished ? NULL : read_features(header, features);
}

bool data_header_recognizes(struct cursor head)
{
	return cursor_accept(&head, "PERFILE2", 8) || cursor_accept(&head, "2ELIFREP", 8) ||
	       cursor_accept(&head, "PERFFILE", 8);
}

struct clrtrace_error *data_header_init(struct data_header *header, const struct file *file,
					struct pool *strings)
{
	*header = (struct data_header){
		.file = file, .strings = strings, .clock_unix_ms = TIME_UNKNOWN};
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	TRY(load_section(file, (struct data_section){0, MIN(file->size, FILE_HEADER_BYTES)},
			 &bytes));
	struct cursor c = bytes.cursor;
	if (!cursor_accept(&c, "PERFILE2", 8))
		return error_at(CLRTRACE_ERROR_UNSUPPORTED, file->name, 0,
				"a big-endian or version 1 perf.data is not read; "
				"give the output of `perf script -F +pid` instead");
	if (cursor_u64(&c) != PIPE_HEADER_BYTES)
		return read_file_header(header, &c);
	header->pipe = true;
	header->records_offset = PIPE_HEADER_BYTES;
	header->records_size = file->size - PIPE_HEADER_BYTES;
	return NULL;
}

void data_header_deinit(struct data_header *header)
{
	vec_free(&header->events);
	idmap_deinit(&header->event_by_id);
	vec_free(&header->build_ids);
	idmap_deinit(&header->build_id_by_path);
}
