// Limits on input. Each is far above what real traces hold; docs/reference/limits.md lists these,
// and those that a format keeps to itself. A refusal names the limit.
#pragma once

enum {
	LIMIT_BLOCK_BYTES = 256 * 1024 * 1024, // one block, buffer or record held in memory
	LIMIT_LINE_BYTES = 1024 * 1024,
	LIMIT_STACK_DEPTH = 16384,
	LIMIT_PROCESSES = 1 << 18,
	LIMIT_THREADS = 1 << 22,
	LIMIT_MAPPINGS = 1 << 20,
	LIMIT_MAPPING_EVENTS = 1 << 21, // ETW reports each at its start and at its end
	LIMIT_FORK_DEPTH = 1024, // forks without an exec through which a mapping is inherited
	LIMIT_GAPS = 1 << 20,	 // further ones are joined into one, of all threads
	LIMIT_COUNTERS = 256,
	LIMIT_ATTACHMENTS = 512,
	LIMIT_DEMANGLED_BYTES = 16384, // a longer C++ name stays mangled
	LIMIT_TYPE_NAME_BYTES = 8192,  // of a type from events, or of a method's type arguments
	LIMIT_TYPE_PARTS = 256,	       // types that one type or instantiation is made of
	LIMIT_PERF_EVENTS = 4096,
	LIMIT_PERF_PROCESSORS = 1 << 16, // one with a higher number counts as unknown
	LIMIT_PERF_EVENT_IDS = 1 << 22,
	LIMIT_PERF_FILES = 512,			   // of samples, in one recording
	LIMIT_MANIFEST_BYTES = 16 * 1024 * 1024,   // of `clrtrace record`
	LIMIT_JSON_TREE_BYTES = 512 * 1024 * 1024, // of a document that is parsed whole
	LIMIT_CTF_METADATA_BYTES = 64 * 1024 * 1024,
	LIMIT_CTF_MEMORY_BYTES = 512 * 1024 * 1024, // for one run of libbabeltrace2
	LIMIT_CTF_CPU_SECONDS = 10,		    // the same
	LIMIT_CTF_BYTES_PER_FURTHER_SECOND = 1024 * 1024,
	LIMIT_CTF_FAILURES = 200,  // failed runs in one recording; each costs a new process
	LIMIT_DOWNLOAD_MIB = 4096, // one file from a symbol server
	LIMIT_FOLDER_DEPTH = 32,
	LIMIT_EXPECT_BYTES = 4 * 1024 * 1024,
	LIMIT_CHECKS = 10000,
	LIMIT_STORED_REPORT_BYTES = 512 * 1024 * 1024,
	LIMIT_ARCHIVE_DEPTH = 4,
	LIMIT_ARCHIVE_MEMBERS = 1 << 20,
	LIMIT_EXPANSION_RATIO = 1000,
	LIMIT_EXPANSION_FREE_BYTES = 1024 * 1024 * 1024, // the ratio counts only past this size
};
