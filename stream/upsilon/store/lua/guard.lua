#!lua flags=no-writes
-- Read the commit token, having made sure that no write of the commit will meet a key of the wrong type.
-- Redis would carry out the rest of such a transaction.
-- KEYS: the head, then the other keys to be written.
-- ARGV: the type that each of those others must have, if it exists.
-- Returns the token, or "" if there is none.
-- Were MULTI alone refused, the writes after it would run one by one.
if not redis.acl_check_cmd('MULTI') then return redis.error_reply('NOPERM this user may not run MULTI') end
for i, wanted in ipairs(ARGV) do
  local found = redis.call('TYPE', KEYS[i + 1]).ok
  if found ~= 'none' and found ~= wanted then
    return redis.error_reply('WRONGTYPE ' .. KEYS[i + 1] .. ' is a ' .. found .. ', not a ' .. wanted)
  end
end
return redis.call('HGET', KEYS[1], 'token') or ''
