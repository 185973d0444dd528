#include "parsers/ctf/events.h"

#include <ctype.h>
#include <stdio.h>

// Cuts "_V2" off `name`.
static int take_version(char *name)
{
	size_t size = strlen(name);
	if (size < 3 || !starts_with(name + size - 3, "_V") ||
	    !isdigit((unsigned char)name[size - 1]))
		return 0;
	name[size - 3] = 0;
	return name[size - 1] - '0';
}

static enum clr_provider provider_of(const char *name)
{
	if (starts_with(name, "DotNETRuntime:"))
		return CLR_PROVIDER_RUNTIME;
	return starts_with(name, "DotNETRuntimeRundown:") ? CLR_PROVIDER_RUNDOWN
							  : CLR_PROVIDER_NONE;
}

struct ctf_class ctf_classify(const char *name)
{
	const char *colon = strchr(name, ':');
	if (!colon || !starts_with(name, "DotNETRuntime"))
		return (struct ctf_class){.version = -1};
	char event[128];
	snprintf(event, sizeof(event), "%s", colon + 1);
	struct ctf_class class = {
		.managed = true,
		.event_source = same_text(name, "DotNETRuntime:EventSource"),
		.version = take_version(event),
	};
	enum clr_provider provider = provider_of(name);
	if (provider != CLR_PROVIDER_NONE)
		class.type = clr_event_by_name(provider, event);
	return class;
}
