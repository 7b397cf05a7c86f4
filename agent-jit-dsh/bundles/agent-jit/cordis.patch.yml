- insert:
    - id: agent-jit-dsl
      name: agent-jit-dsh
