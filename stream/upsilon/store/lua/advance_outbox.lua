#!lua flags=allow-oom
-- Move an outbox's cursor past what has been published; or back, if that may have landed after newer records.
-- KEYS: head, the outbox's stream, the lease.
-- ARGV: the cursor's field; the value that the caller started from; the last id published, and its commit's token;
--       how many entries to keep of those published, or "" for all; the relay's name.
-- Returns 1 if another relay may have published meanwhile, else 0.
local head, stream, lease, field = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
local started, last, token, keep, relay = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5]), ARGV[6]
local entry = redis.call('XRANGE', stream, last, last)[1]
local survives = entry and entry[2][1] == token
local cursor, holder = redis.call('HGET', head, field) or '0', redis.call('GET', lease) or relay

if survives and cursor == started and holder == relay then
  redis.call('HSET', head, field, last)
  if keep and tonumber(last) > keep then redis.call('XTRIM', stream, 'MINID', tonumber(last) - keep + 1) end
  return 0
end
local sound = survives and last or started
if tonumber(sound) < tonumber(cursor) then redis.call('HSET', head, field, sound) end
-- The mark makes the holder publish its round again, after ours.
if holder ~= relay and holder:sub(-1) ~= '!' then redis.call('SET', lease, holder .. '!', 'KEEPTTL') end
return (tonumber(cursor) > tonumber(started) or holder ~= relay) and 1 or 0
