#include "symbolize/search/inode.h"

#include "os/path.h"

enum maybe is_mapped_inode(const struct trace *trace, const struct module *module,
			   const struct file *file)
{
	struct path_status status = file_status(file);
	if (!module->identity.inode || !same_text(file->name, module->path) || !status.kind)
		return MAYBE_UNKNOWN;
	if (status.inode != module->identity.inode)
		return MAYBE_NO;
	int64_t changed_ms =
		status.changed.tv_sec * INT64_C(1000) + status.changed.tv_nsec / 1000000;
	if (trace->start_unix_ms != TIME_UNKNOWN)
		return maybe_from(changed_ms <=
				  trace->start_unix_ms +
					  (trace->end_ns - trace->start_ns) / 1000000);
	struct path_status recording = path_status(trace->path);
	return maybe_from(!recording.kind || status.changed.tv_sec <= recording.modified.tv_sec);
}
