"""Finds candidates for a search. It can be deleted and rebuilt from the catalogue.

`interface` is what search asks, and `opensearch` can answer it instead of the embedded index. That is an FTS5 table
whose row id starts with a quadtree cell's z-curve key (`keys`), so a cell is a range inside every posting list. A point
is filed under its finest cell, and a line or an area under at most four cells of its own size.

A search (`walk`) reads a few hits along the curve to estimate their density, covers a circle of that size, and opens
cells nearest first, splitting those with many hits. It also reads the cover's ancestors, and widens the circle until
the page is full. No stretch of the curve is read twice. It never reads backwards or uses `bm25()`: either makes FTS5
scan a whole posting list.

Pages, feeds and events have postings of their own (`segments`), which are read whole as numpy arrays. `Texts.select`
gives every match with its word counts, age, place and link rank, `search.text_estimates` estimates all their scores,
and only the best are read. The index also keeps each text's words in order (`bodies`), so that no search takes a long
text apart. Only texts with a shape or several locations are filed on the curve.
"""
