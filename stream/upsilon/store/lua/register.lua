#!lua
-- Give ladders a place in the registry, up to its limit.
-- KEYS: the registry; its set of deleted ladders.
-- ARGV: the limit; then for each ladder its name, and the origin to record or "-" to look only.
-- Returns each ladder's origin, or nil for one that has none.
local origins = {}
for i = 2, #ARGV, 2 do
  local origin = redis.call('HGET', KEYS[1], ARGV[i])
  local full = redis.call('HLEN', KEYS[1]) - redis.call('SCARD', KEYS[2]) >= tonumber(ARGV[1])
  if not origin and ARGV[i + 1] ~= '-' and not full then
    origin = ARGV[i + 1]
    redis.call('HSET', KEYS[1], ARGV[i], origin)
  end
  origins[i / 2] = origin
end
return origins
