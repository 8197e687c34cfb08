#!lua flags=no-writes
-- Read what a batch needs: the receipts of its match ids, and the rows of players who are not cached.
-- KEYS: head, players, board, ids, hold.
-- ARGV: the token that the caller read; its worker; how many chunks hold ids; those chunks, then the chunks of
--       players, each a MessagePack array.
-- Returns "conflict", "held", or two MessagePack arrays of what was found: [id, receipt, ...] and [player, row, ...].
local head, players, ids, hold = KEYS[1], KEYS[2], KEYS[4], KEYS[5]
if (redis.call('GET', hold) or ARGV[2]) ~= ARGV[2] then return 'held' end
if (redis.call('HGET', head, 'token') or '') ~= ARGV[1] then return 'conflict' end

local function look_up(key, first, last)
  local found, count = {}, 0
  for chunk = first, last do
    local fields = cmsgpack.unpack(ARGV[chunk])
    local values = redis.call('HMGET', key, unpack(fields))
    for i = 1, #fields do
      if values[i] then
        found[count + 1], found[count + 2] = fields[i], values[i]
        count = count + 2
      end
    end
  end
  return cmsgpack.pack(found)
end

local last_ids = 3 + tonumber(ARGV[3])
return {look_up(ids, 4, last_ids), look_up(players, last_ids + 1, #ARGV)}
