"""Reading what the user brings: images, folders, tables, labels and packs."""
