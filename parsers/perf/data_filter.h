// Copies a perf.data with only some of its processes. perf and other tools read the copy too.
#pragma once

#include "base/idmap.h"
#include "os/out.h"

// `pids` has a key for each process to keep. Nothing is written, and `*samples` stays 0, if they
// have no sample or the file is not as a `perf record` that has finished writes it.
MUST_USE struct clrtrace_error *perf_data_filter(const struct file *file, const struct idmap *pids,
						 struct out *out, uint64_t *samples);
