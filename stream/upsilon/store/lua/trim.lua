#!lua flags=allow-oom
-- Drop the oldest ledger entries and their match ids. It runs even when Redis is full.
-- KEYS: head, ledger, ids.
-- ARGV: the "trimmed" position that the caller read; the new one; the matches dropped; a new commit token;
--       then MessagePack arrays of match ids.
-- Returns the commit token that it replaced, or nil if the ladder has been trimmed or replaced meanwhile.
local head, ledger, ids = KEYS[1], KEYS[2], KEYS[3]
local state = redis.call('HMGET', head, 'trimmed', 'token', 'relayed')
if (state[1] or '0') ~= ARGV[1] or state[2] == 'torn' or tonumber(state[3] or 0) < tonumber(ARGV[2]) then return nil end
for chunk = 5, #ARGV do
  redis.call('HDEL', ids, unpack(cmsgpack.unpack(ARGV[chunk])))
end
redis.call('XTRIM', ledger, 'MINID', ARGV[2] .. '-1')
redis.call('HINCRBY', head, 'trimmed_matches', ARGV[3])
-- The new token fails any replay that was reading those entries.
redis.call('HSET', head, 'trimmed', ARGV[2], 'token', ARGV[4])
return state[2]
