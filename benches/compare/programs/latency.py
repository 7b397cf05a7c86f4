import asyncio

found = await asyncio.gather(*[first(n) for n in range(16)])
await asyncio.gather(*[second(n) for n in found])
