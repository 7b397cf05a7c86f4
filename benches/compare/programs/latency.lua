local items = {}
for n = 0, 15 do items[n + 1] = n end
return gather(second, gather(first, items))
