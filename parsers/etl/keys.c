#include "parsers/etl/sampling.h"

enum {
	LIMIT_STACK_KEYS = 1 << 22, // distinct ones; they are addresses in a cache of a few MiB
	UNDEFINED_ONE_IN = 100,
	UNDEFINED_KEYS_FEW = 8,
};

// A row's `value` is the key. Its `kind` is the part: for a use, an unknown one of the side wanted.
struct key_sweep {
	struct join *join;
	struct idmap by_key[2]; // one key can be live for a kernel part and a user part at once
	VEC(union part) defined;
	uint64_t uses, undefined;
	struct idmap undefined_keys; // until there are more than a few
};

static void sweep_deinit(struct key_sweep *sweep)
{
	idmap_deinit(&sweep->by_key[0]);
	idmap_deinit(&sweep->by_key[1]);
	idmap_deinit(&sweep->undefined_keys);
	vec_free(&sweep->defined);
}

static struct clrtrace_error *add(struct keys *keys, int64_t time_ns, struct sorter_row row)
{
	keys->timeline.backward = true;
	row.order = (uint64_t)(time_ns + TIME_MAX);
	return sorter_add(&keys->timeline, &row);
}

struct clrtrace_error *keys_use(struct keys *keys, int64_t time_ns, uint64_t key, bool user,
				struct stack_owner owner)
{
	return add(keys, time_ns,
		   (struct sorter_row){.other_ns = owner.time_ns,
				       .value = key,
				       .thread = owner.thread,
				       .pid = owner.pid,
				       .kind = part_unknown(user).bits});
}

struct clrtrace_error *keys_define(struct keys *keys, int64_t time_ns, uint64_t key,
				   union part part)
{
	part.by_key = true;
	return add(keys, time_ns, (struct sorter_row){.value = key, .kind = part.bits});
}

static struct clrtrace_error *define(struct key_sweep *sweep, uint64_t key, union part part)
{
	uint32_t index = idmap_get(&sweep->by_key[part.user], key);
	if (index != ID_NONE) {
		sweep->defined.items[index] = part;
		return NULL;
	}
	if (sweep->defined.count == LIMIT_STACK_KEYS)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "the ETL stacks use more than the limit of %d distinct keys",
				 LIMIT_STACK_KEYS);
	TRY(vec_push(&sweep->defined, part));
	return idmap_put(&sweep->by_key[part.user], key, (uint32_t)sweep->defined.count - 1);
}

static struct clrtrace_error *visit_row(void *context, const struct sorter_row *row)
{
	struct key_sweep *sweep = context;
	union part part = {.bits = row->kind};
	if (!part_is_unknown(part))
		return define(sweep, row->value, part);

	uint32_t index = idmap_get(&sweep->by_key[part.user], row->value);
	sweep->uses++;
	sweep->undefined += index == ID_NONE;
	if (index != ID_NONE)
		part = sweep->defined.items[index];
	else if (sweep->undefined_keys.count <= UNDEFINED_KEYS_FEW)
		TRY(idmap_put(&sweep->undefined_keys, row->value, 0));
	return join_add_part(sweep->join,
			     (struct stack_owner){row->other_ns, row->thread, row->pid},
			     (int64_t)row->order - TIME_MAX, part);
}

struct clrtrace_error *keys_resolve(struct keys *keys, struct join *join)
{
	SCOPED(sweep_deinit) struct key_sweep sweep = {.join = join};
	TRY(sorter_drain(&keys->timeline, visit_row, &sweep));
	// After a rundown, next to no key is undefined. If many are, definitions were trimmed from
	// the file, and other uses have silently taken the frames of a later owner of their key.
	join->doubt_keys = keys->run_down && sweep.undefined_keys.count > UNDEFINED_KEYS_FEW &&
			   sweep.undefined > sweep.uses / UNDEFINED_ONE_IN;
	return NULL;
}
