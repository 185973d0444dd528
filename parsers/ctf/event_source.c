#include "parsers/ctf/events.h"

#include "parsers/ctf/wire.h"

#define QUOTE "\\\""
#define NAME_KEY QUOTE "benchmarkName" QUOTE ":" QUOTE
#define NAME_END QUOTE "}"
#define OPERATIONS_KEY QUOTE "totalOperations" QUOTE ":"

static char unescape(char letter)
{
	static const char letters[] = "bfnrt";
	const char *found = strchr(letters, letter);
	if (found)
		return "\b\f\n\r\t"[found - letters];
	return letter;
}

// A quote inside the value looks like the one that closes it, but the name is the only argument.
static void pack_name(struct text *packed, const char *value)
{
	if (!ends_with_nocase(value, NAME_END))
		return;
	SCOPED(text_deinit) struct text name = {0};
	for (const char *end = value + strlen(value) - strlen(NAME_END); value < end; value++) {
		if (*value == '\\' && value + 1 < end)
			text_add_char(&name, unescape(*++value));
		else
			text_add_char(&name, *value);
	}
	ctf_pack_string(packed, text_string(&name));
	packed->failed |= name.failed;
}

// Old runtimes quote numbers too.
static void pack_operations(struct text *packed, const char *value)
{
	value += strspn(value, QUOTE);
	char *end = NULL;
	long long operations = strtoll(value, &end, 10);
	if (end > value)
		wire_add_number(packed, (uint64_t)operations, sizeof(int64_t));
}

const struct clr_event_type *ctf_unwrap_event_source(struct ctf_payload *payload)
{
	const struct event_field *source =
		ctf_payload_field(payload, "EventSourceName", FIELD_TEXT);
	if (!source || clr_provider_by_name(source->text) != CLR_PROVIDER_BENCHMARK)
		return NULL;
	const struct event_field *id = ctf_payload_field(payload, "EventID", FIELD_SIGNED);
	const struct event_field *arguments = ctf_payload_field(payload, "Payload", FIELD_TEXT);
	const struct clr_event_type *type =
		id && arguments ? clr_event_by_id(CLR_PROVIDER_BENCHMARK, (uint32_t)id->number)
				: NULL;
	if (!type)
		return NULL;

	text_cut(&payload->packed, 0);
	const char *name = strstr(arguments->text, NAME_KEY);
	const char *operations = strstr(arguments->text, OPERATIONS_KEY);
	if (name)
		pack_name(&payload->packed, name + strlen(NAME_KEY));
	else if (operations)
		pack_operations(&payload->packed, operations + strlen(OPERATIONS_KEY));
	return type;
}
