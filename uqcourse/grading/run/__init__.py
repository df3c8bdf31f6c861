"""Step 2: from a student's code to its result, in three processes.

The judge (`pool`, `answer_key`, `runner`) holds the seed and the references. It asks a clean
`server` for a `child`, which alone runs the code (`session`) and returns plain values (`protocol`).
"""
