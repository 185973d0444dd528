// Tells a NativeAOT program from one that runs on CoreCLR. It has no JIT, no tiers and no method
// events, so only its symbols can name its code.
#pragma once

#include "model/model.h"

// The runtime reports the whole program as one module that has no IL. Its id is its load address.
static inline bool module_is_nativeaot(const struct module *module)
{
	return module->native_path && !module->path && !module->assembly_name && !module->dynamic;
}

static inline bool version_is_nativeaot(const struct version *version)
{
	return version->tier == TIER_NATIVE_AOT;
}

// False for a program on CoreCLR that has loaded a NativeAOT library.
static inline bool process_is_nativeaot(const struct process *process)
{
	bool found = false;
	vec_each(module, &process->modules) {
		if (module_is_nativeaot(*module))
			found = true;
		else if ((*module)->described || (*module)->area == AREA_RUNTIME)
			return false;
	}
	return !process->coverage.method_loads && !process->coverage.rundown &&
	       (found || process_has_version(process, version_is_nativeaot));
}
