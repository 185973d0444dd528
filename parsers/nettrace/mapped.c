#include "parsers/nettrace/universal.h"

#include "base/hash.h"
#include "base/json_parse.h"

// ---- Identities ----
// Which build each mapped file is. The Universal providers say so in JSON, once for each file.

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

struct clrtrace_error *mapped_define_identity(struct mapped_table *table, uint64_t id,
					      struct cursor json)
{
	json_auto_t *object = NULL;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = json_parse("", json, &object);
	if (error)
		return error_is_fatal(error) ? TAKE(error) : NULL;
	struct file_identity identity = {.pe_timestamp = number_at(object, "date_time")};
	identity.build_id_size =
		read_hex(text_at(object, "build_id"), identity.build_id, sizeof(identity.build_id));
	TRY(read_pdb(object, &table->paths, &identity));
	TRY(vec_push(&table->identities, identity));
	return id_table_put(&table->identity_by_id, id, (uint32_t)table->identities.count - 1);
}

// ---- Mappings ----

void mapped_table_deinit(struct mapped_table *table)
{
	vec_free(&table->list);
	idmap_deinit(&table->by_id);
	idmap_deinit(&table->count_at_exec);
	vec_free(&table->identities);
	id_table_deinit(&table->identity_by_id);
	arena_deinit(&table->paths);
}

// Writers count ids up from 0, within a process.
static uint64_t key_of(uint32_t pid, uint64_t id)
{
	return idmap_pair(pid, 0) ^ id;
}

struct clrtrace_error *mapped_add(struct mapped_table *table, uint32_t pid, uint64_t id,
				  uint64_t identity_id, const struct mapping_fact *mapping)
{
	const uint64_t origin[] = {id, mapping->start, (uint64_t)mapping->time_ns};
	struct mapped mapped = {
		.fact = *mapping,
		.origin = hash_bytes(origin, sizeof(origin)),
		.left_start = mapping->start,
		.left_end = mapping->start + mapping->size,
	};
	uint32_t identity = id_table_get(&table->identity_by_id, identity_id);
	if (identity != ID_NONE)
		mapped.fact.identity = table->identities.items[identity];
	if (mapping->path)
		TRY_ALLOC(mapped.fact.path = arena_string(&table->paths, mapping->path));
	TRY(vec_push(&table->list, mapped));
	return idmap_put(&table->by_id, key_of(pid, id), (uint32_t)table->list.count - 1);
}

struct mapped *mapped_find(const struct mapped_table *table, uint32_t pid, uint64_t id)
{
	uint32_t index = idmap_get(&table->by_id, key_of(pid, id));
	return index == ID_NONE ? NULL : &table->list.items[index];
}

struct clrtrace_error *mapped_note_exec(struct mapped_table *table, uint32_t pid)
{
	return idmap_put(&table->count_at_exec, pid, (uint32_t)table->list.count);
}

// Where in the list the mapping's process had an exec after it, or 0.
static uint32_t exec_after(const struct mapped_table *table, const struct mapped *mapped)
{
	uint32_t count = idmap_get(&table->count_at_exec, mapped->fact.pid);
	return count != ID_NONE && mapped - table->list.items < count ? count : 0;
}

struct clrtrace_error *mapped_emit_all(const struct mapped_table *table, struct facts *facts)
{
	SCOPED(idmap_deinit) struct idmap first_exec = {0}; // by origin
	vec_each(mapped, &table->list) {
		uint32_t known = idmap_get(&first_exec, mapped->origin);
		TRY(idmap_put(&first_exec, mapped->origin, MIN(known, exec_after(table, mapped))));
	}
	vec_each(mapped, &table->list) {
		if (exec_after(table, mapped) == idmap_get(&first_exec, mapped->origin))
			facts_mapping(facts, &mapped->fact);
	}
	return NULL;
}

void mapped_unload(struct mapped *mapped, struct facts *facts, int64_t time_ns, uint64_t start,
		   uint64_t size)
{
	if (mapped->left_start >= mapped->left_end)
		return;
	if (start <= mapped->left_start)
		mapped->left_start = MAX(mapped->left_start, start + size);
	else if (start + size >= mapped->left_end)
		mapped->left_end = MIN(mapped->left_end, start);
	if (mapped->left_start >= mapped->left_end)
		facts_mapping(facts, &(struct mapping_fact){.life = LIFE_ENDED,
							    .time_ns = time_ns,
							    .pid = mapped->fact.pid,
							    .start = mapped->fact.start,
							    .path = mapped->fact.path});
}
