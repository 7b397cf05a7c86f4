active = [r for r in list_rows() if r["active"]]
active.sort(key=lambda r: r["price"] * r["quantity"], reverse=True)
[{**r, "total": r["price"] * r["quantity"]} for r in active[:10]]
