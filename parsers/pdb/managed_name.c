#include "parsers/pdb/managed_name.h"

// Cuts off "$#assembly#token".
static uint32_t cut_token(char *name)
{
	char *suffix = strstr(name, "$#"), *last = strrchr(name, '#');
	if (!suffix || last == suffix + 1)
		return 0;
	*suffix = '\0';
	return last == suffix + 2 ? (uint32_t)strtoul(last + 1, NULL, 16) : 0;
}

// If `name` ends with a bracketed group, returns where that opens.
static char *last_group(char *name, char open, char close)
{
	size_t depth = 0;
	for (char *at = name + strlen(name); at-- > name;) {
		depth += *at == close;
		if (depth == 0)
			return NULL;
		depth -= *at == open;
		if (depth == 0)
			return at;
	}
	return NULL;
}

// The dot before the method: the last outside brackets, or the one before it in "Type..ctor".
static char *last_dot(char *name)
{
	int depth = 0;
	for (char *at = name + strlen(name); at-- > name;) {
		depth += (*at == ']' || *at == '>') - (*at == '[' || *at == '<');
		if (*at == '.' && depth == 0 && at > name)
			return at[-1] == '.' ? at - 1 : at;
	}
	return NULL;
}

struct managed_name managed_name_split(const char *name, char *room)
{
	memcpy(room, name, strlen(name) + 1);
	struct managed_name parts = {.method = room, .token = cut_token(room)};
	for (char *remark; (remark = last_group(room, '{', '}')) && remark > room;)
		*remark = '\0';

	char *parameters = last_group(room, '(', ')');
	if (parameters && parameters > room) {
		parts.signature = memmove(parameters + 1, parameters, strlen(parameters) + 1);
		*parameters = '\0';
	}
	char *arguments = last_group(room, '[', ']');
	if (arguments && arguments > room) {
		room[strlen(room) - 1] = '\0';
		*arguments = '\0';
		parts.type_arguments = arguments + 1;
	}
	char *dot = last_dot(room);
	if (dot && dot > room && dot[1]) {
		*dot = '\0';
		parts.type = room;
		parts.method = dot + 1;
	}
	return parts;
}
