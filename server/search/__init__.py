"""Parse, expand, plan, retrieve, match, rank.

`parse` gives a few interpretations of the text. `planning.Plan` looks up the place that one refers to, and turns its
words into *ways* to match: by name, word by word, or by kinds from `language.expansion`. Each way is a clause for the
index. `matching.matches` decides, `shortlist` scores a bounded set of candidates, and the rest follow by distance. Only
if that finds nothing good does the plan guess: a trailing town, slips, a spare word. Subscriptions use the same plan
without guesses.
"""
