// How many samples of a NativeAOT program lack the name that its symbols would give.
#pragma once

#include "model/nativeaot.h"
#include "profile/profile.h"

// The runtime's path for the program may have stray characters at its end.
static inline bool is_nativeaot_file(const struct process *process, const struct module *file)
{
	vec_each(module, &process->modules) {
		if (module_is_nativeaot(*module) && file->path &&
		    starts_with(path_base((*module)->native_path), path_base(file->path)))
			return true;
	}
	return false;
}

static inline struct sample_tally nativeaot_unnamed_samples(const struct process_profile *profile)
{
	struct sample_tally unnamed = {0};
	vec_each(row, &profile->unresolved_rows) {
		if (unresolved_may_be_managed(row->reason) ||
		    (row->module && is_nativeaot_file(profile->process, row->module))) {
			unnamed.samples += row->samples;
			unnamed.weight += row->weight;
		}
	}
	return unnamed;
}
