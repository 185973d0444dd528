// The variables that shape the code which the runtime generates or uses. They are the only ones
// that a recording stores, as others may hold secrets.
#pragma once

#include "base/arena.h"
#include "commands/command.h"
#include "render/json.h"

struct record_settings {
	int pid;	     // 0 for those that the command was given
	text_list variables; // each as "NAME=VALUE"
};

typedef VEC(struct record_settings) record_settings_list;

// Picks from the content of /proc/PID/environ, or if that is NULL from this process's environment.
// The texts live in `arena`.
MUST_USE struct clrtrace_error *record_settings_add(record_settings_list *list, int pid,
						    const struct text *environment,
						    struct arena *arena);

// As members of the manifest.
void record_settings_write(const record_settings_list *list, struct json *json);

void record_settings_free(record_settings_list *list);
