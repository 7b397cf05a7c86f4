list_rows({})
  .filter((r) => r.active)
  .map((r) => ((r.total = r.price * r.quantity), r))
  .sort((a, b) => b.total - a.total)
  .slice(0, 10);
