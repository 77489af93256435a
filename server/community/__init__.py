"""Other nodes.

`calling` asks and `answering` answers, both in signed `messages`. On those stand `directory` (who covers which cells),
`search`, `copies` and `crawling`. `chores` lists what a node keeps doing.
"""
