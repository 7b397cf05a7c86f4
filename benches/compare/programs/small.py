details = [get_repository(full_name=r["full_name"]) for r in search(query="dsl", limit=5)]
[d for d in details if not d["archived"]][:3]
