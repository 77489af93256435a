"""Where resources come from, with one package for each kind of source.

`schedule` says which source is due, and `running` gives a `job.Job` to its type (`types`). The type stages all its
records before it commits any, so that a broken input changes nothing.
"""
