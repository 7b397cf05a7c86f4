- insert:
    - id: jimu-domain
      name: jimu-dsh/domain
    - id: jimu-orchestrator
      name: jimu-dsh/orchestrator
