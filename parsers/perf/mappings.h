// The executable memory of the sampled processes. It is kept until all files are read, because
// side files and perf script's names are placed by it.
#pragma once

#include "base/pool.h"
#include "model/facts.h"

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_ANONYMOUS, // the JIT's memory, among others
	MAPPING_JITDUMP,   // a runtime maps its jitdump only to tell perf of it
	MAPPING_INJECTED,  // one body, for which `perf inject --jit` made up a file
};

struct perf_mapping {
	enum mapping_kind kind;
	uint32_t pid;	 // or PID_KERNEL
	int64_t time_ns; // or TIME_UNKNOWN
	uint64_t start, size;
	uint64_t file_offset;	   // or OFFSET_NONE
	bool made_up, whole_image; // as in struct mapping_fact
	const char *path;	   // pooled, as mapping_path() gives it
	struct file_identity identity;
};

typedef VEC(struct perf_mapping) mapping_list;

static inline bool mapping_holds(const struct perf_mapping *mapping, uint64_t address)
{
	return address - mapping->start < mapping->size;
}

// The model knows the kernel by the top bit, which the addresses of a 32-bit one lack.
static inline uint64_t widen_kernel_address(uint64_t address)
{
	return address >> 32 ? address : address | UINT64_C(0xffffffff00000000);
}

// Some neighbours in a sorted list.
struct mapping_run {
	const struct perf_mapping *items;
	size_t count;
};

// Pools a path without what perf and the kernel append to it. NULL means no memory.
const char *mapping_path(struct pool *strings, const char *path, size_t size);

enum mapping_kind mapping_kind_of(const char *path);

// A path's last part. A member at the top of an archive is called "ARCHIVE:MEMBER".
const char *member_name(const char *path);

// The number after `prefix` in a path's last part, such as the pid in "perf-71.map", else
// PID_UNKNOWN. `*rest` is what follows the number; `rest` may be NULL.
uint32_t number_in_name(const char *path, const char *prefix, const char **rest);

// The pid that a mapping's jitdump is named by, or PID_UNKNOWN. In a container it is not `pid`.
uint32_t mapping_inner_pid(const struct perf_mapping *mapping);

void mapping_emit(struct facts *facts, const struct perf_mapping *mapping);

// By pid, path and time. The look-ups below need it.
void mappings_sort(mapping_list *mappings);
struct mapping_run mappings_of_process(const mapping_list *mappings, uint32_t pid);
struct mapping_run mappings_of_file(const mapping_list *mappings, uint32_t pid, const char *path);
