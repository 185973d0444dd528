#include "commands/verify/name_index.h"

#include <ctype.h>

enum {
	TRIGRAM = 3,
	BUCKET_BITS = 18,
	BUCKETS = 1 << BUCKET_BITS
};

// The trigrams of one hash.
struct trigram_bucket {
	uint32_t count;	      // of the methods that have one
	uint32_t last_method; // its position plus one, so that each counts once
	uint32_t end;	      // of its postings
	bool wanted;
};

static struct trigram_bucket *bucket_of(const struct name_index *index, uint32_t trigram)
{
	return &index->buckets[(trigram << 8) * 0x9e3779b1U >> (32 - BUCKET_BITS)];
}

// Counts the method at `position` for each trigram of `name`, or lists it once there are postings.
static void enter_name(struct name_index *index, const char *name, uint32_t position)
{
	uint32_t trigram = 0;
	for (size_t i = 0; name[i]; i++) {
		trigram = trigram << 8 | (uint8_t)name[i];
		struct trigram_bucket *bucket = bucket_of(index, trigram);
		if (i + 1 < TRIGRAM || bucket->last_method == position + 1)
			continue;
		bucket->last_method = position + 1;
		if (!index->postings)
			bucket->count++;
		else if (bucket->wanted)
			index->postings[bucket->end++] = position;
	}
}

// Each spelling that spelled_method_matches() tries is one of these, or the start of one.
static struct clrtrace_error *enter_method(struct name_index *index, uint32_t position)
{
	struct spelled_method method = spelled_method_of(index->methods.items[position].method);
	bool variables = method.name.signature && strchr(method.name.signature, '!');
	SCOPED(text_deinit) struct text shown = {0};
	do {
		text_add_method_spelling(&shown, &method, false);
		if (variables)
			text_add_method_spelling(&shown, &method, true);
	} while (TAKE(method.type_arguments));
	TRY(text_check(&shown));
	enter_name(index, method.full_name, position);
	enter_name(index, text_string(&shown), position);
	return NULL;
}

static struct clrtrace_error *enter_methods(struct name_index *index)
{
	for (uint32_t position = 0; position < index->methods.count; position++)
		TRY(enter_method(index, position));
	return NULL;
}

struct clrtrace_error *name_index_count(struct name_index *index)
{
	TRY_ALLOC(index->buckets = new_array(BUCKETS, sizeof(*index->buckets)));
	return enter_methods(index);
}

// Looks for the rarest trigram in runs of literal text.
struct trigram_search {
	const struct name_index *index;
	struct trigram_bucket *rarest;
	uint32_t trigram;
	size_t run;
};

static void take_literal(struct trigram_search *search, char byte)
{
	search->trigram = search->trigram << 8 | (uint8_t)byte;
	struct trigram_bucket *bucket = bucket_of(search->index, search->trigram);
	if (++search->run >= TRIGRAM && (!search->rarest || bucket->count < search->rarest->count))
		search->rarest = bucket;
}

// The end of the class that `at` opens, or NULL if it has a part that could hide that end.
static const char *skip_class(const char *at)
{
	at += 1 + (at[1] == '^');
	for (const char *first = at; *at && *at != '['; at++) {
		if (*at == ']' && at != first)
			return at + 1;
		if (*at == '\\' && (!*++at || strchr("QEc", *at)))
			return NULL;
	}
	return NULL;
}

// The end of the item of a regular expression at `at`, or NULL if its syntax is not the plainest:
// options, verbs and other escapes can change what the text after them means.
static const char *skip_item(const char *at)
{
	switch (*at) {
	case '[':
		return skip_class(at);
	case '\\':
		return at[1] && (ispunct((uint8_t)at[1]) || strchr(" bBdDsSwWAzZ", at[1])) ? at + 2
											   : NULL;
	case '(':
		return at[1] == '*' || (at[1] == '?' && at[2] != ':') ? NULL : at + 1;
	case '{':
		at += 1 + strspn(at + 1, "0123456789,");
		return *at == '}' ? at + 1 : NULL;
	default:
		do
			at++;
		while ((*at & 0xc0) == 0x80);
		return at;
	}
}

static bool is_literal(const char *item)
{
	return *item == '\\' ? !isalpha((uint8_t)item[1]) : !strchr("^$.[()|?*+{", *item);
}

// Only text outside groups counts, and only what has no quantifier.
static struct trigram_bucket *rarest_in_expression(const struct name_index *index, const char *at)
{
	struct trigram_search search = {.index = index};
	for (size_t depth = 0; *at;) {
		const char *end = skip_item(at);
		if (!end || (*at == '|' && !depth))
			return NULL;
		depth += (size_t)((*at == '(') - (*at == ')'));
		if (depth || !is_literal(at) || (*end && strchr("?*+{", *end))) {
			search.run = 0;
		} else {
			for (at += *at == '\\'; at < end; at++)
				take_literal(&search, *at);
		}
		at = end;
	}
	return search.rarest;
}

static struct trigram_bucket *rarest_trigram(const struct name_index *index,
					     const struct pattern *pattern,
					     enum pattern_reading reading)
{
	const char *source = pattern_source(pattern);
	if (reading != READING_PLAIN_TEXT)
		return rarest_in_expression(index, source);
	struct trigram_search search = {.index = index};
	while (*source)
		take_literal(&search, *source++);
	return search.rarest;
}

void name_index_expect(struct name_index *index, const struct pattern *pattern)
{
	for (enum pattern_reading reading = 0; pattern && reading < READING_COUNT; reading++) {
		struct trigram_bucket *bucket = rarest_trigram(index, pattern, reading);
		if (bucket)
			bucket->wanted = true;
	}
}

struct clrtrace_error *name_index_fill(struct name_index *index)
{
	size_t total = 0;
	for (struct trigram_bucket *bucket = index->buckets; bucket < index->buckets + BUCKETS;
	     bucket++) {
		bucket->wanted &= total + bucket->count < UINT32_MAX;
		bucket->end = (uint32_t)total;
		bucket->last_method = 0;
		total += bucket->wanted ? bucket->count : 0;
	}
	TRY_ALLOC(index->postings = new_array(total + 1, sizeof(*index->postings)));
	return enter_methods(index);
}

static struct clrtrace_error *search_reading(const struct name_index *index,
					     struct pattern *pattern, enum pattern_reading reading,
					     indexed_list *found)
{
	const struct trigram_bucket *bucket =
		index->postings ? rarest_trigram(index, pattern, reading) : NULL;
	bool narrowed = bucket && bucket->wanted;
	size_t end = narrowed ? bucket->end : index->methods.count;
	for (size_t i = narrowed ? end - bucket->count : 0; i < end; i++) {
		struct indexed_method each =
			index->methods.items[narrowed ? index->postings[i] : i];
		if (method_matches(pattern, reading, each.method))
			TRY(vec_push(found, each));
	}
	return pattern_check(pattern);
}

struct clrtrace_error *name_index_search(const struct name_index *index, struct pattern *pattern,
					 indexed_list *found)
{
	if (pattern_is_text(pattern))
		return search_reading(index, pattern, READING_PLAIN_TEXT, found);
	for (enum pattern_reading reading = 0; !found->count && reading < READING_COUNT; reading++)
		TRY(search_reading(index, pattern, reading, found));
	return NULL;
}

struct indexed_run methods_in(const indexed_list *list, const struct process *process)
{
	size_t first = vec_partition(list, each, each->process->index < process->index);
	size_t end = vec_partition(list, each, each->process->index <= process->index);
	return (struct indexed_run){first < end ? &list->items[first] : NULL, end - first};
}

void name_index_deinit(struct name_index *index)
{
	vec_free(&index->methods);
	free(index->buckets);
	free(index->postings);
}
