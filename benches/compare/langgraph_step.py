"""LangGraph's side of `jimu_step`. For each line of input, prints the seconds for one durable step."""

import sqlite3
import sys
import time
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph


class State(TypedDict):
    count: int


def main(database: str, steps: int) -> None:
    connection = sqlite3.connect(database, check_same_thread=False)
    saver = SqliteSaver(connection)
    saver.setup()
    connection.execute("PRAGMA synchronous = FULL")

    builder = StateGraph(State)
    builder.add_node("step", lambda state: {"count": state["count"] + 1})
    builder.add_edge(START, "step")
    builder.add_conditional_edges("step", lambda state: END if state["count"] == steps else "step")
    graph = builder.compile(checkpointer=saver)

    for thread, _ in enumerate(sys.stdin):
        config = {"configurable": {"thread_id": str(thread)}, "recursion_limit": steps + 1}
        started = time.perf_counter()
        result = graph.invoke({"count": 0}, config, durability="sync")
        seconds = time.perf_counter() - started
        assert result == {"count": steps}
        print(seconds / steps, flush=True)


main(sys.argv[1], int(sys.argv[2]))
