total = 0
for r in search(query="dsl", limit=10000):
    d = get_repository(full_name=r["full_name"])
    if not d["archived"]:
        total += d["stars"]
total
