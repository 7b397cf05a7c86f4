local total = 0
for _, r in ipairs(search({query = "dsl", limit = 10000})) do
  local d = get_repository({full_name = r.full_name})
  if not d.archived then total = total + d.stars end
end
return total
