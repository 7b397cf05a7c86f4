search({ query: "dsl", limit: 5 })
  .map((r) => get_repository({ full_name: r.full_name }))
  .filter((d) => !d.archived)
  .slice(0, 3);
