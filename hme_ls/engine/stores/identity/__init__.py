"""Project identity: knowing a project again after a move, and telling it from one at its old path.

`marks` reads what tells one folder from another, `records` keeps what is known of each project,
`recognition` finds a folder's record, and `Identity` answers what belongs to that record.
"""
