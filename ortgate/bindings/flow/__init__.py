"""Following values through lowered source, to find which numbers reach ORT's tables.

`values` says what an expression may hold, `tasks` repeats the work until nothing changes, and
`evaluate` hands each kind of node to its module. The outcome is a list of `events`.
"""
