local active = {}
for _, r in ipairs(list_rows({})) do
  if r.active then
    r.total = r.price * r.quantity
    active[#active + 1] = r
  end
end
table.sort(active, function(a, b) return a.total > b.total end)
return table.move(active, 1, 10, 1, {})
