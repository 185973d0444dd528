#include "parsers/nettrace/universal.h"

#include "base/json_parse.h"
#include "base/text.h"

void identities_deinit(struct identities *identities)
{
	vec_free(&identities->list);
	id_table_deinit(&identities->by_id);
	arena_deinit(&identities->paths);
}

static const char *text_at(const json_t *object, const char *key)
{
	const char *text = member_text(object, key);
	return text ? text : "";
}

static uint32_t number_at(const json_t *object, const char *key)
{
	return (uint32_t)json_integer_value(json_object_get(object, key));
}

// Returns how many bytes the digits gave; 0 unless they are all hex and fit.
static uint8_t read_hex(const char *digits, uint8_t *bytes, uint8_t room)
{
	size_t length = strlen(digits);
	if (length % 2 || length / 2 > room || strspn(digits, "0123456789abcdefABCDEF") != length)
		return 0;
	for (size_t i = 0; i < length; i += 2)
		bytes[i / 2] = (uint8_t)strtoul((char[]){digits[i], digits[i + 1], 0}, NULL, 16);
	return (uint8_t)(length / 2);
}

// The signature is the GUID's bytes in file order.
static struct clrtrace_error *read_pdb(const json_t *object, struct arena *paths,
				       struct file_identity *identity)
{
	struct pdb_identity pdb = {.age = number_at(object, "age")};
	if (read_hex(text_at(object, "signature"), pdb.guid.bytes, sizeof(pdb.guid)) !=
	    sizeof(pdb.guid))
		return NULL;
	pdb.path = arena_string(paths, text_at(object, "name"));
	TRY_ALLOC(pdb.path);
	*(ends_with_nocase(pdb.path, ".ni.pdb") ? &identity->native_pdb : &identity->il_pdb) = pdb;
	return NULL;
}

struct clrtrace_error *identities_define(struct identities *identities, uint64_t id,
					 struct cursor json)
{
	json_auto_t *object = NULL;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = json_parse("", json, &object);
	if (error)
		return error_is_fatal(error) ? TAKE(error) : NULL;
	struct file_identity identity = {.pe_timestamp = number_at(object, "date_time")};
	identity.build_id_size =
		read_hex(text_at(object, "build_id"), identity.build_id, sizeof(identity.build_id));
	TRY(read_pdb(object, &identities->paths, &identity));
	TRY(vec_push(&identities->list, identity));
	return id_table_put(&identities->by_id, id, (uint32_t)identities->list.count - 1);
}

struct file_identity identities_get(const struct identities *identities, uint64_t id)
{
	uint32_t index = id_table_get(&identities->by_id, id);
	return index == ID_NONE ? (struct file_identity){0} : identities->list.items[index];
}
