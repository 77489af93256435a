from benchmarks.fuzzing import bodies, documents, peers, queries

TARGETS = [*queries.TARGETS, *bodies.TARGETS, *documents.TARGETS, *peers.TARGETS]
