#!lua flags=allow-oom
-- Write a stream anew without some entries. XDEL would only mark them, and leave their bytes in memory and in dumps.
-- KEYS: the stream.
-- ARGV: MessagePack arrays of the ids to drop.
-- Returns nothing.
local stream, dropped = KEYS[1], {}
for _, packed in ipairs(ARGV) do
  for _, id in ipairs(cmsgpack.unpack(packed)) do dropped[id] = true end
end
local entries = redis.call('XRANGE', stream, '-', '+')
redis.call('UNLINK', stream)
for _, entry in ipairs(entries) do
  if not dropped[entry[1]] then redis.call('XADD', stream, entry[1], unpack(entry[2])) end
end
