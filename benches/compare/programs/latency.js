Promise.all([...Array(16).keys()].map((n) => first(n))).then((found) => Promise.all(found.map((n) => second(n))));
