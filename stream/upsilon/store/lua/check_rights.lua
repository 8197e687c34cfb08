#!lua flags=no-writes
-- Find the commands that the caller's ACL user may not run. None of them is run.
-- KEYS: one key of ours, which need not exist.
-- ARGV: commands with their arguments, each as one string in which K stands for the key.
-- Returns the names of those denied.
local denied = {}
for _, command in ipairs(ARGV) do
  local words = {}
  for word in command:gmatch('%S+') do words[#words + 1] = word == 'K' and KEYS[1] or word end
  if not redis.acl_check_cmd(unpack(words)) then denied[#denied + 1] = words[1] end
end
return denied
