#!lua
-- Make a list of writes to one ladder, if nobody else has committed since the caller read it.
-- KEYS: the ladder's keys, in the order of keys.Key; for a switch to a rebuild, then the rebuild's.
-- ARGV: the token that the caller read; its new token; the rebuild's token or "";
--       then each write, as MessagePack [command, key index, ...].
-- Returns "committed" (also when this is a repeat of a commit that landed), "conflict", or an error before any write.
local head, expected, token = KEYS[1], ARGV[1], ARGV[2]
local current = redis.call('HGET', head, 'token') or ''
if current == token then return 'committed' end
if current ~= expected then return 'conflict' end
if ARGV[3] ~= '' and redis.call('HGET', KEYS[#KEYS / 2 + 1], 'token') ~= ARGV[3] then return 'conflict' end

local types = {H = 'hash', Z = 'zset', X = 'stream', RPUSH = 'list'}
local writes, checked = {}, {}
for i = 4, #ARGV do
  local write = cmsgpack.unpack(ARGV[i])
  local command, key = write[1], KEYS[write[2]]
  write[2] = key
  if command == 'RENAME' then write[3] = KEYS[write[3]] end
  if not checked[command .. key] then
    checked[command .. key] = true
    local wanted, found = types[command] or types[command:sub(1, 1)], redis.call('TYPE', key).ok
    if wanted and found ~= 'none' and found ~= wanted then
      return redis.error_reply('WRONGTYPE ' .. key .. ' is a ' .. found .. ', not a ' .. wanted)
    end
    if not redis.acl_check_cmd(unpack(write)) then
      return redis.error_reply('NOPERM this user may not run ' .. command .. ' on ' .. key)
    end
  end
  writes[i - 3] = write
end

-- Redis keeps the writes of a script that fails midway. This token makes that plain.
redis.call('HSET', head, 'token', 'torn')
for _, write in ipairs(writes) do
  if write[1] ~= 'RENAME' or redis.call('EXISTS', write[2]) == 1 then redis.call(unpack(write)) end
end
redis.call('HSET', head, 'token', token)
return 'committed'
