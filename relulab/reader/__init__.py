"""Users' files, on one path: bytes (`files`) → rows (`lines`, `records`, `workbook`) → `columns` → what was asked for.

`reading` gives texts, with labels or without, and `named` a table whose columns go by name. Both are slow to import,
so import them where a file is read.
"""
