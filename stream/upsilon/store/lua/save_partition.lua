#!lua
-- Record how far a partition has been rated, unless its record is no longer as the caller left it.
-- KEYS: the partition's record.
-- ARGV: the token that the caller last wrote or read; its new token; then MessagePack arrays of fields and values.
-- Returns 1, or 0 if another worker has the partition or Redis has gone back in time.
local current = redis.call('HGET', KEYS[1], 'token') or ''
if current == ARGV[2] then return 1 end
if current ~= ARGV[1] then return 0 end
for chunk = 3, #ARGV do
  redis.call('HSET', KEYS[1], unpack(cmsgpack.unpack(ARGV[chunk])))
end
redis.call('HSET', KEYS[1], 'token', ARGV[2])
return 1
