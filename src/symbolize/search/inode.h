// Whether a file on this machine is the very one that a process on it had mapped.
#pragma once

#include "model/build.h"
#include "os/file.h"

// Unknown for a file at another path than the module's, and if the trace gives no inode. A new file
// often gets the inode of the one that it replaces, so one that changed after the recording is not.
enum maybe is_mapped_inode(const struct trace *trace, const struct module *module,
			   const struct file *file);
