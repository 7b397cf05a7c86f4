search({ query: "dsl", limit: 10000 }).reduce((total, r) => {
  const d = get_repository({ full_name: r.full_name });
  return d.archived ? total : total + d.stars;
}, 0);
