// Side files: what a runtime or a compiler wrote so that perf could name code. They are small, and
// are held in memory until it is known which process each belongs to.
#pragma once

#include "base/pool.h"
#include "model/facts.h"
#include "parsers/input/stream.h"

struct code_entry {
	uint64_t start, size;
	int64_t time_ns; // or TIME_UNKNOWN
	uint64_t index;	 // a jitdump's number for the body
	const char *name;
	const uint8_t *code; // a jitdump's `size` bytes, or NULL
};

enum code_list_kind {
	CODE_JITDUMP,
	CODE_PERF_MAP,
	CODE_IMAGE_MAP, // X.ni.r2rmap or X.ni.{GUID}.map; its addresses are relative to the image
};

struct code_list {
	enum code_list_kind kind;
	const char *name;
	uint32_t own_pid;   // what the writer called itself, or PID_UNKNOWN
	uint32_t pid;	    // the process that it proved to belong to, or PID_UNKNOWN
	int64_t created_ns; // or TIME_UNKNOWN
	uint16_t machine;   // of a jitdump, as in ELF
	bool used;
	// Why it is not used. Each but the first becomes a finding.
	enum refusal {
		REFUSAL_NONE,
		REFUSAL_UNREADABLE, // see `loss.cause`
		REFUSAL_EMPTY,
		REFUSAL_BROKE_OFF,
		REFUSAL_NO_PID,
		REFUSAL_OTHER_RUN,
		REFUSAL_NOT_SAMPLED, // perfcollect gathers the files of processes that have long
				     // ended
	} refusal;
	VEC(struct code_entry) entries;
	// What could not be read. It is emitted only if the list is used.
	struct {
		enum loss kind;
		uint64_t count, offset;
		const char *cause;
	} loss;
};

// One line of a perfinfo-PID.map.
struct image_load {
	uint32_t own_pid;
	const char *path, *guid; // the latter with its braces
	uint64_t base;		 // or 0
	bool fragile;		 // a native image of .NET Core 1
};

// Names and paths go to `strings`. The caller frees `list->entries`, even after an error.

bool jitdump_recognizes(struct cursor head);
// With `keep_code`, the bytes of each whole record go there too.
MUST_USE struct clrtrace_error *jitdump_read(struct stream *stream, struct pool *strings,
					     bool keep_code, struct code_list *list);

// Both kinds of map.
bool map_file_recognizes(struct cursor head, const char *name);
MUST_USE struct clrtrace_error *map_file_read(struct stream *stream, struct pool *strings,
					      struct code_list *list);

bool perfinfo_recognizes(struct cursor head);
// Leaves `load->path` NULL if the line is none of a perfinfo map.
MUST_USE struct clrtrace_error *perfinfo_read_line(struct cursor line, struct pool *strings,
						   struct image_load *load);

static inline void code_list_lose(struct code_list *list, enum loss kind, uint64_t offset,
				  const char *cause)
{
	if (list->loss.count++)
		return;
	list->loss.kind = kind;
	list->loss.offset = offset;
	list->loss.cause = cause;
}

static inline void code_list_emit_loss(const struct code_list *list, struct facts *facts)
{
	if (list->loss.count)
		facts_loss(facts, list->loss.kind, list->loss.count, list->name, list->loss.offset,
			   "%s", list->loss.cause);
}
