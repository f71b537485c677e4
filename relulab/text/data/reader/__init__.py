"""Users' files, on one path: bytes (`files`) → rows (`lines`, `records`, `workbook`) → `columns` → `messages`."""
