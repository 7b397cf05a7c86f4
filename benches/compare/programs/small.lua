local active = {}
for _, r in ipairs(search({query = "dsl", limit = 5})) do
  local d = get_repository({full_name = r.full_name})
  if not d.archived and #active < 3 then active[#active + 1] = d end
end
return active
