#!lua flags=allow-oom
-- Move an outbox's cursor past what has been published.
-- KEYS: head, the outbox's stream.
-- ARGV: the cursor's field; the value that the caller started from; the last id published, and its commit's token;
--       how many entries to keep of those published, or "" for all.
-- Returns 1, or 0 if Redis has since lost that commit.
local head, stream, field = KEYS[1], KEYS[2], ARGV[1]
local started, last, token, keep = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
local entry = redis.call('XRANGE', stream, last, last)[1]
if not entry or entry[2][1] ~= token then return 0 end
local cursor = redis.call('HGET', head, field) or '0'
-- If another worker published meanwhile, the two may have landed in either order: go on from the lower.
if cursor == started or tonumber(last) < tonumber(cursor) then
  redis.call('HSET', head, field, last)
  if keep and tonumber(last) > keep then
    redis.call('XTRIM', stream, 'MINID', tonumber(last) - keep + 1)
  end
end
return 1
