// The code of a running process, as one jitdump. Asked for a jitdump, the runtime first writes
// every body that it has, with bytes and tier. Left on, it would cost time at each compilation, and
// .NET 10 would break it off at the next block of stubs. So it is turned off again at once, and
// such snapshots are merged.
//
// The times in a snapshot are those of the request, not of the compilations, so they are erased.
#pragma once

#include "base/idmap.h"
#include "commands/record/diagnostics_ipc.h"

// All zero is empty.
struct code_snapshots {
	struct file *merged;
	struct idmap seen; // by a hash of the address, size and name
};

// Whether the process writes a perf map or a jitdump of its own. The runtime has one switch for
// both, so a snapshot would end them.
bool snapshot_would_disturb(const struct ipc_client *client);

// Adds the bodies that are new to a jitdump in `folder`, and leaves no file in the process's. An
// error that is not fatal says why there is no snapshot.
MUST_USE struct clrtrace_error *snapshot_take(struct code_snapshots *snapshots,
					      const struct ipc_client *client, const char *folder);

// The same from the process's own jitdump, which is only read.
MUST_USE struct clrtrace_error *snapshot_copy_own(struct code_snapshots *snapshots,
						  const struct ipc_client *client,
						  const char *folder);

// Copies the process's own perf map, which has names and no bytes, to `folder`.
MUST_USE struct clrtrace_error *snapshot_copy_own_map(const struct ipc_client *client,
						      const char *folder);

void code_snapshots_deinit(struct code_snapshots *snapshots);
