#include "parsers/etl/dispatch.h"

#include "base/hash.h"

enum {
	LIMIT_RECORD_TYPES = 1 << 18,
	PROVIDER_NAME_MAX = 256,
};

void record_types_deinit(struct etl_record_types *types)
{
	vec_free(&types->items);
	idmap_deinit(&types->by_hash);
	arena_deinit(&types->keys);
}

static void print_key(const struct record *record, enum clr_provider provider, struct text *key)
{
	if (record->family == RECORD_KERNEL) {
		text_printf(key, "Kernel/%u/%u", record->id >> 8, record->id & UINT8_MAX);
		return;
	}
	const char *name = provider ? clr_provider_name(provider) : tracelogging_provider(record);
	if (name)
		text_add_repaired(key, name, strnlen(name, PROVIDER_NAME_MAX));
	else
		text_add_guid(key, &record->guid);
	text_printf(key, "/%u", record->id);
}

static struct clrtrace_error *add_type(struct etl_record_types *types, const struct record *record)
{
	if (types->items.count == LIMIT_RECORD_TYPES)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "the ETL records are of more than the limit of %d types",
				 LIMIT_RECORD_TYPES);
	struct etl_record_type type = {.kernel = kernel_type_of(record)};
	if (record->family == RECORD_EVENT)
		type.provider = clr_provider_by_guid(&record->guid);
	if (type.provider)
		type.clr = clr_event_by_id(type.provider, record->id);

	SCOPED(text_deinit) struct text key = {0};
	print_key(record, type.provider, &key);
	TRY(text_check(&key));
	type.key = arena_string(&types->keys, key.bytes);
	TRY_ALLOC(type.key);
	return vec_push(&types->items, type);
}

struct clrtrace_error *record_types_find(struct etl_record_types *types,
					 const struct record *record, struct etl_record_type **type)
{
	uint64_t hash = idmap_pair(record->family, record->id);
	if (record->family != RECORD_KERNEL)
		hash ^= hash_bytes(&record->guid, sizeof(record->guid));
	uint32_t index = idmap_get(&types->by_hash, hash);
	if (index == ID_NONE) {
		index = (uint32_t)types->items.count;
		TRY(add_type(types, record));
		TRY(idmap_put(&types->by_hash, hash, index));
	}
	*type = &types->items.items[index];
	return NULL;
}
