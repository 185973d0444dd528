#include "symbolize/search/inode.h"

#include <sys/stat.h>

enum maybe is_mapped_inode(const struct trace *trace, const struct module *module,
			   const struct file *file)
{
	struct stat status, recording;
	if (!module->identity.inode || !same_text(file->name, module->path) ||
	    fstat(file->fd, &status) != 0)
		return MAYBE_UNKNOWN;
	if (status.st_ino != module->identity.inode)
		return MAYBE_NO;
	int64_t changed_ms =
		status.st_ctim.tv_sec * INT64_C(1000) + status.st_ctim.tv_nsec / 1000000;
	if (trace->start_unix_ms != TIME_UNKNOWN)
		return maybe_from(changed_ms <=
				  trace->start_unix_ms +
					  (trace->end_ns - trace->start_ns) / 1000000);
	return maybe_from(stat(trace->path, &recording) != 0 ||
			  status.st_ctime <= recording.st_mtime);
}
