#include "render/json.h"

static void new_line(struct json *json)
{
	out_char(json->out, '\n');
	for (unsigned i = 0; i < json->depth; i++)
		out_char(json->out, ' ');
}

void json_begin_member_slowly(struct json *json, const char *key)
{
	if (json->after_member)
		out_char(json->out, ',');
	if (json->depth && json->depth <= json->line_depth)
		new_line(json);
	if (key) {
		out_json_text(json->out, key);
		out_char(json->out, ':');
		if (json->depth <= json->line_depth)
			out_char(json->out, ' ');
	}
	json->after_member = true;
}

static void end_level(struct json *json, char bracket)
{
	if (json->depth-- <= json->line_depth && json->after_member)
		new_line(json);
	out_char(json->out, bracket);
	json->after_member = json->depth > 0;
	if (!json->depth)
		out_char(json->out, '\n');
}

struct json json_begin_document(struct out *out, const char *schema, unsigned line_depth)
{
	struct json json = {.out = out, .line_depth = line_depth};
	json_begin_object(&json, NULL);
	json_text(&json, "schema", schema);
	return json;
}

void json_end_object(struct json *json)
{
	end_level(json, '}');
}

void json_end_list(struct json *json)
{
	end_level(json, ']');
}

void json_tier_counts(struct json *json, const char *key, const uint64_t counts[TIER_COUNT])
{
	json_begin_object(json, key);
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		if (counts[tier])
			json_uint(json, tier_name(tier), counts[tier]);
	}
	json_end_object(json);
}

void json_texts(struct json *json, const char *key, const char *const *texts, size_t count)
{
	json_begin_list(json, key);
	for (size_t i = 0; i < count; i++)
		json_text(json, NULL, texts[i]);
	json_end_list(json);
}

void json_tiers(struct json *json, const char *key, const enum tier *tiers, size_t count)
{
	json_begin_list(json, key);
	for (size_t i = 0; i < count; i++)
		json_text(json, NULL, tier_name(tiers[i]));
	json_end_list(json);
}
