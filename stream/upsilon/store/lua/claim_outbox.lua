#!lua flags=allow-oom
-- Read a ladder's outbox cursors. If there is something to publish take the lease, and if not give it up.
-- KEYS: head, the lease.
-- ARGV: the relay's name; the lease's length in milliseconds.
-- Returns [relayed, position, letters relayed, letters], or nil if another relay is publishing.
local lease, relay = KEYS[2], ARGV[1]
local at = redis.call('HMGET', KEYS[1], 'relayed', 'position', 'letters_relayed', 'letters')
for i = 1, 4 do at[i] = tonumber(at[i] or 0) end
local holder = redis.call('GET', lease)
local ours = holder == relay or holder == relay .. '!'
if at[1] < at[2] or at[3] < at[4] then
  if holder and not ours then return nil end
  redis.call('SET', lease, relay, 'PX', ARGV[2])
elseif ours then
  redis.call('UNLINK', lease)
end
return at
