#include "commands/verify/verify.h"

#include <ctype.h>

enum {
	NEAR_NAMES_MAX = 5,
	LETTERS_MAX = 96,
	STEPS_MAX = 300 * 1000 * 1000 // pairs of letters compared; the search under way is finished
};

static bool is_letter(char character)
{
	return isalnum((unsigned char)character) || (unsigned char)character > 0x7f;
}

// The letters and digits of a pattern, up to the parameter list that people paste with a name.
static size_t letters_of(const char *pattern, char letters[LETTERS_MAX])
{
	size_t count = 0;
	for (const char *at = pattern; *at && count < LETTERS_MAX; at++) {
		if (*at == '(' && count && is_letter(at[-1]))
			break;
		if (is_letter(*at))
			letters[count++] = (char)tolower((unsigned char)*at);
	}
	return count;
}

// The fewest edits that turn `letters` into some run of the name's letters (Sellers, 1980).
static size_t distance_within(const char *letters, size_t count, const char *name)
{
	size_t column[LETTERS_MAX + 1], best = count;
	for (size_t i = 0; i <= count; i++)
		column[i] = i;
	for (; *name; name++) {
		if (!is_letter(*name))
			continue;
		char letter = (char)tolower((unsigned char)*name);
		size_t diagonal = 0;
		for (size_t i = 1; i <= count; i++) {
			size_t replaced = diagonal + (letters[i - 1] != letter);
			diagonal = column[i];
			column[i] = MIN(replaced, MIN(column[i], column[i - 1]) + 1);
		}
		best = MIN(best, column[count]);
	}
	return best;
}

struct near_names {
	struct near_name {
		const char *name;
		size_t distance, size;
	} items[NEAR_NAMES_MAX + 1];
	size_t count;
};

static bool is_nearer(const struct near_name *a, const struct near_name *b)
{
	return a->distance != b->distance ? a->distance < b->distance : a->size < b->size;
}

static void rank(struct near_names *ranking, struct near_name candidate)
{
	for (size_t i = 0; i < ranking->count; i++) {
		if (same_text(ranking->items[i].name, candidate.name))
			return;
	}
	size_t at = ranking->count;
	for (; at && is_nearer(&candidate, &ranking->items[at - 1]); at--)
		ranking->items[at] = ranking->items[at - 1];
	ranking->items[at] = candidate;
	ranking->count = MIN(ranking->count + 1, NEAR_NAMES_MAX);
}

struct clrtrace_error *find_near_names(struct verification *verification, const check_scope *scope,
				       struct check_result *result)
{
	if (verification->near_name_steps > STEPS_MAX)
		return NULL;
	char letters[LETTERS_MAX];
	size_t count = letters_of(pattern_source(result->check->method), letters);
	struct near_names ranking = {0};
	vec_each(checked, scope) {
		vec_each(method, &(*checked)->profile->process->methods) {
			const char *name = (*method)->full_name;
			size_t distance = distance_within(letters, count, name);
			verification->near_name_steps += (count + 1) * strlen(name);
			if (count && distance <= (count + 1) / 3)
				rank(&ranking, (struct near_name){name, distance, strlen(name)});
		}
	}
	for (size_t i = 0; i < ranking.count; i++) {
		if (ranking.items[i].distance <= ranking.items[0].distance + 1)
			TRY(vec_push(&result->near_names, ranking.items[i].name));
	}
	return NULL;
}
