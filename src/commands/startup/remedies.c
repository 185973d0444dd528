// What to try for each cause. tests/live/test_startup_remedies.py follows each remedy.
#include "commands/startup/causes.h"

const char *startup_remedy(const struct process *process, const struct startup_method *method)
{
	(void)process;
	return method->jitted->cause == CAUSE_MODULE_NOT_PRECOMPILED
		       ? "Precompile the module: publish with `-p:PublishReadyToRun=true`."
		       : NULL;
}
